"""The examples of Likelihood against SciPy and statsmodels."""

import re
import runpy
import subprocess
import sys

import numpy as np
import pandas
import pytest
import statsmodels.api as sm
from matplotlib.image import imread
from python_examples import EXAMPLES, estimates, example
from scipy import optimize, stats

import prodstream
from launch import BIN, DATA, ROOT, run

NAMES = ["share", "mass", "width", "slope"]
TRUTH = np.array([0.3, 91, 2, 0.05])
simulate = runpy.run_path(str(EXAMPLES / "fit_peak.py"))["simulate"]

# Runs the study, and is killed as soon as some of its fits are stored.
KILLED_STUDY = f"""
import os, runpy, signal, sys, time, warnings
sys.path.insert(0, {str(EXAMPLES)!r})
import fit_peak, prodstream

simulate = fit_peak.simulate
warnings.simplefilter("ignore")

def watched(rng):
    time.sleep(0.05)
    try:
        stored = len(prodstream.load("toys.h5"))
    except (OSError, prodstream.Error):
        stored = 0
    if stored:
        os.kill(os.getpid(), signal.SIGKILL)
    return simulate(rng)

fit_peak.simulate = watched
runpy.run_path({str(EXAMPLES / "toy_study.py")!r})
"""


def fit_with_scipy(masses, **fixed):
    """The peak's best values and ln L, from SciPy's own truncated distributions."""

    def cost(free):
        values = iter(free)
        share, mass, width, slope = (fixed.get(name) or next(values) for name in NAMES)
        signal = stats.norm.pdf(masses, mass, width) / np.diff(
            stats.norm.cdf([60, 120], mass, width)
        )
        rest = stats.truncexpon.pdf(masses, 60 * slope, 60, 1 / slope)
        return -np.log(share * signal + (1 - share) * rest).sum()

    start = TRUTH[[name not in fixed for name in NAMES]]
    best = optimize.minimize(cost, start, method="Nelder-Mead", tol=1e-7)
    assert best.success
    return best.x, -best.fun


@pytest.fixture(scope="module")
def peak(tmp_path_factory):
    folder = tmp_path_factory.mktemp("peak")
    lines = run(example(1, "fit_peak"), cwd=folder).stdout.splitlines()
    masses = simulate(np.random.default_rng(1))
    return folder, {first: rest for first, *rest in map(str.split, reversed(lines))}, masses


def test_the_peak_and_its_interval_agree_with_scipy(peak):
    _, printed, masses = peak
    values, top = fit_with_scipy(masses)
    assert "converged" in printed
    assert [float(printed[name][0]) for name in NAMES] == pytest.approx(values, rel=1e-5)
    falls = [top - fit_with_scipy(masses, width=float(end))[1] for end in printed["width:"][::2]]
    assert falls == pytest.approx([stats.chi2.ppf(0.95, 1) / 2] * 2, abs=0.005)


def test_the_profile_agrees_with_scipy_and_is_drawn_as_contours(peak):
    folder, _, masses = peak
    scan = prodstream.load(folder / "profile.h5")
    for state in (0, 100, scan.best.state, len(scan) - 1):
        fixed = {name: values[state] for name, values in scan.parameters.items()}
        assert scan.log_abs[state] == pytest.approx(fit_with_scipy(masses, **fixed)[1], abs=1e-6)

    run((1, sys.executable, "-B", "-m", "prodstream", "plot", "profile.h5"), cwd=folder)
    picture = (imread(folder / "profile.png")[..., :3] * 255).round()
    panel = picture[len(picture) // 2 :, : picture.shape[1] // 2]
    tones = [(0x21, 0x71, 0xB5), (0x6B, 0xAE, 0xD6), (0xC6, 0xDB, 0xEF)]
    areas = np.cumsum([(panel == tone).all(axis=-1).sum() for tone in tones])
    # Near a maximum, a contour's area grows in step with its depth.
    depths = stats.chi2.ppf([0.68, 0.95, 0.997], 2)
    assert areas / areas[-1] == pytest.approx(depths / depths[-1], rel=0.1)


def test_the_regression_agrees_with_statsmodels():
    job = run(example(1, "fit_regression"))
    table = pandas.read_csv(DATA / "randhie.csv").assign(intercept=1.0)
    model = sm.NegativeBinomial(table.pop("mdvis"), table)
    wanted = model.fit(model.fit(disp=False, maxiter=200).params, method="newton", disp=False)
    values, errors = wanted.params.copy(), wanted.bse.copy()
    alpha = values.pop("alpha")
    values["shape"], errors["shape"] = 1 / alpha, errors.pop("alpha") / alpha**2

    assert job.stdout.startswith(f"converged, ln L = {wanted.llf:.4f}"[:-1])
    found = estimates(job)
    assert found.keys() == set(values.index)
    for name, estimate in found.items():
        assert estimate == pytest.approx((values[name], errors[name]), abs=1e-6), name


def test_the_toy_study_is_killed_and_resumes_on_more_ranks(tmp_path):
    killed = run((1, sys.executable, "-B", "-c", KILLED_STUDY, 600), cwd=tmp_path, check=False)
    assert killed.returncode != 0
    with pytest.warns(UserWarning, match="incomplete"):
        stored = len(prodstream.load(tmp_path / "toys.h5"))

    job = run((*example(2, "toy_study"), 600), cwd=tmp_path)
    assert f"resuming at state {stored}" in job.stderr
    assert "600 of 600 fits converged" in job.stdout
    pulls = [line.split()[2::2] for line in job.stdout.splitlines() if "pulls" in line]
    assert np.array(pulls, float) == pytest.approx(np.tile([0, 1], (4, 1)), abs=0.15)

    outputs = prodstream.load(tmp_path / "toys.h5").outputs
    for toy in (stored - 1, stored, 599):
        values, _ = fit_with_scipy(simulate(np.random.default_rng([1, toy])))
        assert [outputs[name].value[toy] for name in NAMES] == pytest.approx(values, rel=1e-5)


def test_the_fit_in_cpp_has_its_closed_form():
    x = pandas.read_csv(DATA / "faithful.csv").waiting.to_numpy()
    table = subprocess.check_output([BIN / "fit_normal"], input=" ".join(map(str, x)), text=True)
    values, errors = np.array([line.split()[1:] for line in table.splitlines()[-2:]], float).T
    assert values == pytest.approx([x.mean(), x.std()])
    assert errors == pytest.approx(x.std() / np.sqrt([len(x), 2 * len(x)]), rel=0.002)


def run_page(name, then=""):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / name).read_text(), re.DOTALL)
    return run((1, sys.executable, "-B", "-c", "".join(blocks) + then)).stdout


def test_the_readmes_fit():
    table = run_page("README.md")
    assert table.startswith("converged")
    values = [float(line.split()[1]) for line in table.splitlines()[-2:]]
    assert values == pytest.approx([5, 2], abs=0.01)


def test_the_page_on_fitting_runs():
    pytest.importorskip("iminuit", reason="deploy/test installs iminuit")
    spread = run_page("docs/fitting.md", "print(pulls.std())").split()[-1]
    assert float(spread) == pytest.approx(1, abs=0.25)


def test_the_page_on_formulas_runs():
    best = run_page(
        "docs/formulas.md", "print(*prodstream.load('scan.h5').best.parameters.values())"
    )
    assert [*map(float, best.split()[-2:])] == pytest.approx([0, 1], abs=0.05)
