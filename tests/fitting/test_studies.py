"""Profiles, bootstraps and toys."""

import sys
import textwrap

import numpy as np
import pytest

import prodstream
from faulty import attempt
from launch import run

X = np.random.default_rng(1).normal(5, 2, 400)


def normal(x, mean, width):
    return np.exp(-0.5 * ((x - mean) / width) ** 2) / width


def likelihood(**options):
    return prodstream.Likelihood(normal, X, start={"mean": 4, "width": 1}, **options)


def test_a_profile_is_the_best_over_the_other_parameters():
    scan = likelihood().profile({"mean": (4, 6, 9)})
    variances = np.mean((X - scan.parameters["mean"][:, None]) ** 2, axis=1)
    assert scan.log_abs == pytest.approx(-200 * (np.log(variances) + 1))
    assert scan.outputs["width"].value == pytest.approx(np.sqrt(variances))


def test_a_fit_that_fails_is_marked_and_the_study_goes_on(capfd):
    with pytest.warns(UserWarning, match="1 of 3 fits did not converge, first that of state 0"):
        scan = likelihood().profile({"width": (-1, 3, 3)})
    assert "is NaN" not in capfd.readouterr().err
    assert scan.outputs["converged"].value.tolist() == [0, 1, 1]


def test_errors_cover_in_toys():
    outputs = likelihood().toys(lambda rng: rng.normal(5, 2, 400), 600, seed=1).outputs
    assert outputs["converged"].value.all()
    pulls = (outputs["mean"].value - 5) / outputs["mean_error"].value
    assert np.mean(np.abs(pulls) < 1) == pytest.approx(0.683, abs=0.05)


@pytest.mark.parametrize("shares", ["weights", "counts"])
def test_the_bootstrap_scatters_as_the_errors_say(shares):
    like = likelihood(**{shares: np.random.default_rng(2).geometric(0.3, 400) - 1})
    means = like.bootstrap(600, seed=1).outputs["mean"].value
    assert means.std() == pytest.approx(like.fit().errors["mean"], rel=0.1)


def test_an_unnamed_study_grows_within_one_process_and_another_seed_adds_one(tmp_path):
    drawn = []

    def generate(rng):
        drawn.append(rng)
        return rng.normal(5, 2, 50)

    stored = {"output": tmp_path / "toys.h5", "resume": True}
    first = likelihood().toys(generate, 400, seed=1, **stored).log_abs
    drawn.clear()
    assert likelihood().toys(generate, 410, seed=1, **stored).log_abs[:400].tolist() == [*first]
    assert len(drawn) < 200
    assert len(prodstream.streams(stored["output"])) == 1
    likelihood().toys(generate, 3, seed=2, **stored)
    assert len(prodstream.streams(stored["output"])) == 2


def test_a_generators_mistakes_reach_the_caller():
    def fails_at_times(rng):
        return rng.normal(5, 2, 50) if rng.random() < 0.9 else {}["typo"]

    with pytest.raises(KeyError, match="typo"):
        likelihood().toys(fails_at_times, 100, seed=1)
    other = np.random.default_rng(1)
    with pytest.raises(ValueError, match="two different toys"):
        likelihood().toys(lambda _: other.normal(5, 2, 50), 100, seed=1)


SCRIPT = """
    import os, sys
    import numpy as np, prodstream
    from mpi4py import MPI

    count, calls_before_a_kill = map(int, sys.argv[1:])
    calls = []

    def generate(rng):
        calls.append(rng)
        if len(calls) == calls_before_a_kill:
            os.kill(os.getpid(), 9)
        return rng.normal(5, 2, 400)

    normal = lambda x, mean, width: np.exp(-0.5 * ((x - mean) / width) ** 2) / width
    like = prodstream.Likelihood(normal, np.ones(3), start={"mean": 4, "width": 1},
                                 comm=MPI.COMM_WORLD if count else None)
    like.toys(generate, count, seed=7, output="toys.h5", resume=True)
"""


def test_a_study_is_killed_resumed_on_other_ranks_and_grown(tmp_path):
    (tmp_path / "toys.py").write_text(textwrap.dedent(SCRIPT))
    assert attempt((1, sys.executable, "toys.py", 500, 400), cwd=tmp_path).returncode != 0
    run((3, sys.executable, "toys.py", 500, -1), cwd=tmp_path)
    run((2, sys.executable, "toys.py", 600, -1), cwd=tmp_path)
    wanted = likelihood().toys(lambda rng: rng.normal(5, 2, 400), 600, seed=7)
    stored = prodstream.load(tmp_path / "toys.h5")
    assert stored.outputs["width"].value.tolist() == wanted.outputs["width"].value.tolist()
    assert "needs comm=" in attempt((2, sys.executable, "toys.py", 0, -1), cwd=tmp_path).stderr


@pytest.mark.parametrize("start", ["", "from mpi4py import MPI"])
def test_ranks_are_noticed_under_a_launcher_that_gives_no_size(tmp_path, start):
    script = f"import prodstream\n{start}\nprodstream.Likelihood(lambda a: a, start={{'a': 1}})"
    ranks = (2, "env", "--unset=OMPI_COMM_WORLD_SIZE", sys.executable, "-c", script)
    assert "needs comm=" in attempt(ranks, cwd=tmp_path).stderr


@pytest.mark.parametrize(
    "change", [("seed=7", "seed=8"), ('"width": 1},', '"width": 1}, bounds={"width": (0, 2.2)},')]
)
def test_a_resume_with_another_seed_or_bound_is_refused(tmp_path, change):
    script = textwrap.dedent(SCRIPT)
    (tmp_path / "toys.py").write_text(script)
    run((1, sys.executable, "toys.py", 20, -1), cwd=tmp_path)
    (tmp_path / "toys.py").write_text(script.replace(*change))
    refusal = attempt((1, sys.executable, "toys.py", 30, -1), cwd=tmp_path).stderr
    assert "cannot resume" in refusal
    assert "'random'" not in refusal
    assert len(prodstream.load(tmp_path / "toys.h5").log_abs) == 20


def test_a_toy_must_have_the_matrix_of_the_data():
    like = prodstream.Likelihood(
        lambda d, b: np.exp(d["X"] @ b), {"X": np.ones((5, 2))}, start={"b": [0, 0]}
    )
    with pytest.raises(ValueError, match="'X' has 3 columns, not 2"):
        like.toys(lambda rng: {"X": rng.random((5, 3))}, 3, seed=1)


def test_a_sum_shares_its_study_if_a_term_does_and_a_copy_works_alone(tmp_path):
    script = """
        import pickle, numpy as np, prodstream
        from mpi4py import MPI

        def term(comm):
            return prodstream.Likelihood(lambda x, a: np.exp(-((x - a) ** 2)), [1.0, 2, 4],
                                         start={"a": 0}, comm=comm)

        both = term(MPI.COMM_SELF) + term(MPI.COMM_WORLD)
        both.bootstrap(50, seed=1, output="refits.h5")
        if MPI.COMM_WORLD.rank == 1:
            pickle.loads(pickle.dumps(both)).bootstrap(7, seed=1, output="alone.h5")
    """
    (tmp_path / "sum.py").write_text(textwrap.dedent(script))
    run((2, sys.executable, "sum.py"), cwd=tmp_path)
    shared, alone = (prodstream.load(tmp_path / name).log_abs for name in ("refits.h5", "alone.h5"))
    assert shared[:7].tolist() == alone.tolist()
