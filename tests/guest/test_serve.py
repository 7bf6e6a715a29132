"""What samplers and their users do inside serve."""

import pytest

START = """
    job = prodstream.Job(world)
    x = np.arange(12.0)[world.rank :: world.size]
    sigma = 1.0

    def terms(points):
        return -0.5 * ((x - points[:, :1]) / sigma) ** 2
"""


def test_its_function_can_be_pickled_and_its_points_cannot_be_changed(ranks):
    text = """
    import pickle

    with job.serve(terms, op="log_product") as loglike:
        saved = pickle.dumps(loglike)
    copy = pickle.loads(saved)
    with job.serve(terms, op="log_product") as loglike:
        if loglike:
            assert copy([1.0]) == copy.results([1.0]).log_abs[0] == -193
    if world.rank == 0:
        with pytest.raises(prodstream.Error, match="inside `with job.serve"):
            copy([1.0])

    point = np.ones(1)
    with pytest.raises((ValueError, prodstream.Error), match="read-only"):
        with job.serve(lambda points: np.exp(points, out=points)) as loglike:
            loglike(point)
    assert point[0] == 1
    """
    ranks(2, START + text)


@pytest.mark.parametrize("count", [1, 3])
def test_a_variable_that_is_set_in_the_block(ranks, count):
    text = """
    import contextlib

    error = pytest.raises(prodstream.Error, match="changed on the first worker alone")
    with error if world.size > 1 else contextlib.nullcontext():
        with job.serve(terms, op="log_product") as loglike:
            values = [loglike(1.0)]
            sigma = 2.0
            assert [*values, loglike(1.0)] == [-193, -48.25] or world.size > 1
    """
    ranks(count, START + text)


def test_random_terms_and_terms_that_change_everywhere_are_let_be(ranks):
    text = """
    calls = []

    def counting(points):
        calls.append(len(points))
        return terms(points) * len(calls)

    def noisy(points):
        return terms(points) + np.random.random((len(points), 1))

    for function, random in (counting, False), (noisy, False), (counting, True):
        calls.clear()
        with job.serve(function, op="log_product", random=random) as loglike:
            for _ in range(20 if loglike else 0):
                assert loglike(np.ones((3, 1))).shape == (3,)
    assert calls == [3] * 20
    """
    assert "warning" not in ranks(2, START + text).stderr


@pytest.mark.parametrize(
    "mixing",
    [
        "terms(points) - np.mean(points - points[:1])",
        "terms(points) - (np.inf if np.any(points < 0) else 0) * (points > -9)",
    ],
)
def test_terms_that_mix_their_points_get_them_one_by_one(ranks, mixing):
    text = f"""
    with job.serve(lambda points: {mixing}, op="log_product") as loglike:
        if loglike:
            points = np.array([[1.0], [-1.0], [5.0]])
            assert loglike(points).tolist() == [loglike(point) for point in points]
            assert loglike(points)[0] == -193
    """
    assert ranks(2, START + text).stderr.count("mixes the points") == 1


@pytest.mark.parametrize("comm", ["world", "job.workers()"])
def test_a_collective_of_the_sampler_ends_the_job_with_its_cure(ranks, comm):
    text = f"""
    def scaled(points):
        return terms(points) * {comm}.allreduce(1)  # All workers are in the terms.

    with job.serve(scaled, op="log_product") as loglike:
        if loglike:
            print(MPI.COMM_SELF.allreduce(loglike(1.0)), flush=True)
            {comm}.gather(1)
    """
    job = ranks(2, START + text, check=False)
    assert job.returncode == 1 and "-386.0" in job.stdout
    assert "called MPI_Gather" in job.stderr and "give it MPI_COMM_SELF" in job.stderr
