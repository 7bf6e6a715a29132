"""A state must come out the same alone and in a batch, and a stop must not lose a long batch."""

import re

import numpy as np
import pytest

import prodstream
from launch import aggregator, mpi_family, run

SCAN = """
x = np.random.default_rng(1).normal(3, 2, 40)
GRID = {"mu": (0, 6, 61), "s": (1, 4, 31)}
def terms(x, mu, s):
    return -np.log(s) - 0.5 * ((x - mu) / s) ** 2
def scan(function, name, **options):
    sizes = []
    def counted(x, mu, s):
        sizes.append(len(mu))
        return function(x, mu, s)
    options = {"op": "log_product", **({} if "states" in options else {"grid": GRID}), **options}
    prodstream.run_model(counted, data=x, name=name, output=name + ".h5", **options)
    return prodstream.load(name + ".h5"), sizes
def alone(function, got):
    points = zip(got.parameters["mu"], got.parameters["s"])
    return [np.sum(function(x, np.array([[mu]]), np.array([[s]]))) for mu, s in points]
"""


def slowed(job):
    return set(re.findall(r"(\w+): the model is called for one state at a time", job.stderr))


def test_a_function_that_mixes_states_is_called_for_one_at_a_time(python):
    text = """
outlier = np.r_[-1e15, np.zeros(39)]
mixing = {
    "total": lambda x, mu, s: terms(x, mu, s).sum() + 0 * s[:, 0],
    "outer": lambda x, mu, s: terms(x, mu, s).sum(axis=1) - s,
    "first": lambda x, mu, s: terms(x, mu, s[0]),
    "running": lambda x, mu, s: terms(x, mu, s).cumsum(axis=0),
    "edge": lambda x, mu, s: terms(x, mu, s) - (np.inf if (mu == 0).any() else 0),
    "band": lambda x, mu, s: terms(x, mu, s) - (np.inf if (abs(mu - 2) < 0.01).any() else 0),
    "constant": lambda x, mu, s: np.where((abs(mu - 2) < 0.01).any(), -1e30, terms(x, mu, s)),
    "drowned": lambda x, mu, s: terms(x, mu, s.max()) + outlier,
    "branch": lambda x, mu, s: terms(x, mu, s) if mu > 1 else terms(x, 1, s),
}
for name, function in mixing.items():
    got, _ = scan(function, name)
    np.testing.assert_allclose(got.log_abs, alone(function, got), rtol=1e-14, err_msg=name)
    print("case", name)

got, _ = scan(terms, "prior", prior=lambda mu, s: mu.mean() + 0 * s)
np.testing.assert_allclose(got.log_abs, alone(terms, got) + got.parameters["mu"])

def rare(x, mu, s):
    return terms(x, mu, s) + 0 * s.max()
spread = np.where(np.arange(5000) == 3333, np.nan, 2)
got, _ = scan(rare, "rare", states={"mu": np.linspace(0, 6, 5000), "s": spread})
assert np.flatnonzero(np.isnan(got.log_abs)).tolist() == [3333]
"""
    job = python(SCAN + text)
    assert slowed(job) == {*re.findall(r"^case (\w+)", job.stdout, re.MULTILINE), "prior", "rare"}
    assert "on none of them alone: ValueError: The truth value" in job.stderr
    assert re.search(r"state \d+ has other factors alone than in a batch \(exp", job.stderr)


def test_sound_functions_keep_their_batches_and_resume(python):
    text = """
from scipy.integrate import solve_ivp
basis = np.random.default_rng(2).normal(size=(300, 40))
def blas(dtype):
    def model(x, mu, s):
        weights = np.cos(mu * np.arange(300) + s).astype(dtype)
        return -((weights @ basis.astype(dtype) - x.astype(dtype)) ** 2)
    return model
def ode(x, mu, s):
    options = {"t_eval": np.linspace(0, 1, 40), "rtol": 1e-8, "atol": 1e-10}
    path = solve_ivp(lambda t, y: -mu[:, 0] * y, (0, 1), s[:, 0], **options)
    return -((path.y - x) ** 2)
def cancelling(x, mu, s):
    terms = (x - mu) / s
    return np.c_[terms * (1 + 2e-16 * (len(mu) > 1)), -terms]
sound = {
    "double": (blas(np.float64), {}),
    "single": (blas(np.float32), {}),
    "widened": (lambda x, mu, s: blas(np.float32)(x, mu, s) / 1000 - np.log(s), {}),
    "ode": (ode, {}),
    "cancelling": (cancelling, {"op": "sum"}),
    "exact fit": (lambda x, mu, s: -((x * (mu - 3) + 1e-16 * (len(mu) > 1)) ** 2), {"op": "sum"}),
    "raw": (terms, {"argv": ["model", "--fold", "off"]}),
    "shards": (terms, {"shards": 3}),
    "bounded": (lambda x, mu, s: np.where(s > 2, np.nan, np.where(mu > 3, -np.inf, x * mu)), {}),
    "noisy": (lambda x, mu, s: np.random.random((len(mu), 40)), {"random": True}),
}
for resume in False, True:
    for name, (function, options) in sound.items():
        if resume and name == "cancelling":
            continue
        got, sizes = scan(function, name, resume=resume, **options)
        most = 3 if name == "shards" else 1
        assert got.complete and (resume or max(sizes) > 8), name
        assert sum(sizes) <= most * (150 if resume else 1891 + 80), (name, sum(sizes))
"""
    assert not slowed(python(SCAN + text))


def test_a_function_that_does_not_repeat_itself_needs_random(python):
    text = """
with pytest.raises(prodstream.Error, match="does not repeat itself.*option 'random'"):
    scan(lambda x, mu, s: terms(x + np.random.normal(size=40), mu, s), "noisy")
"""
    python(SCAN + text)


def test_mixing_that_shows_late_is_refused(python):
    text = """
        def scan(function, name):
            prodstream.run_model(function, grid={"a": (1, 400_000, 400_000)}, op="sum",
                                 output=name + ".h5")
        def peak(a):
            return np.where((a == 200_001) & (len(a) > 1), 1e9, a)
        with pytest.raises(prodstream.Error, match="best state, 200000, is stored as 1.0"):
            scan(peak, "peak")

        def band(a):
            return np.where((260_000 < a) & (a < 330_000) & (len(a) > 1), -a, a)
        try:
            scan(band, "band")
            assert prodstream.load("band.h5").value.min() > 0
        except prodstream.Error as error:
            assert "this run's states are dropped" in str(error)
            assert not os.path.exists("band.h5") or prodstream.load("band.h5").value.size == 0
    """
    python(text)


def test_a_costly_function_is_hardly_probed(python):
    text = """
        calls = []
        def costly(a):
            calls.append(len(a))
            time.sleep(0.2)
            return a[:, 0]
        prodstream.run_model(costly, states={"a": np.arange(1.0, 5)}, op="sum", output="scan.h5")
        assert sum(calls) == 4, calls
    """
    python(text)


@pytest.mark.filterwarnings("ignore:stream .* is incomplete")
@pytest.mark.parametrize("costly", [range(1500, 50_000), range(25_000, 26_100)])
def test_a_stop_keeps_costly_states_that_follow_cheap_ones(python, output, costly):
    text = f"""
        done, launcher = 0, os.getppid()
        if {mpi_family() == "mpich"}:  # Its ranks are children of a proxy.
            launcher = int(open(f"/proc/{{launcher}}/stat").read().split()[3])
        def model(mu):
            global done
            for state in mu[:, 0]:
                if {costly.start} <= state < {costly.stop}:
                    time.sleep(0.05)
                    if state == {costly.start + 40} and done >= 40:
                        os.kill(launcher, signal.SIGUSR1)
                    done += 1
            return 1 + mu[:, 0]
        prodstream.run_model(model, grid={{"mu": (0, 49_999, 50_000)}})
    """
    python(text, beside=[aggregator("-o", output)], status=75)
    assert costly.start + 20 <= len(prodstream.load(output)) < costly.stop


@pytest.mark.parametrize("rows", [10, 2500], ids=["whole", "slices"])
def test_cpp_models(tmp_path, output, rows):
    mu = np.linspace(0, 9, 901)
    right = -np.abs(np.arange(rows) - mu[:, None]).sum(axis=1)
    job = run((1, "careless-models", "unwritten", rows, 901), cwd=tmp_path)
    np.testing.assert_allclose(prodstream.load(output).log_abs, np.where(mu > 3, np.nan, right))
    assert not slowed(job)

    job = run((1, "careless-models", "first", rows, 901), cwd=tmp_path)
    np.testing.assert_allclose(prodstream.load(output).log_abs, right + rows * mu, atol=1e-9)
    assert slowed(job) == {"scan"}
