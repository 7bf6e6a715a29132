"""Fits NIST's nonlinear regression problems from both of their starts, beside SciPy's trust-exact.

The problems are the .dat files of https://www.itl.nist.gov/div898/strd/nls/nls_main.shtml.
"""

import argparse
import dataclasses
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from fit_problems import Array
from scipy import optimize

import prodstream

FUNCTIONS = {name: getattr(np, name) for name in ("exp", "log", "sin", "cos", "arctan", "pi")}


@dataclasses.dataclass(frozen=True)
class Problem:
    residual: str  #: In the columns, and the parameters b1, b2 and so on.
    data: dict[str, Array]
    deviation: float
    starts: Array
    certified: Array

    @staticmethod
    def read(path: Path) -> "Problem":
        text = path.read_text()

        def part(pattern: str) -> str:
            found = re.search(pattern, text, re.DOTALL)
            if found is None:
                raise ValueError(f"{path} is not one of NIST's problems")
            return found[1]

        model = " ".join(part(r"Model:.*?\n +((?:y|log\[y\]) += .*?)\+ +e\s").split())
        left, right = model.replace("[", "(").replace("]", ")").split("=")
        heading, *rows = part(r".*\nData:(.*)").strip().splitlines()
        table = np.loadtxt(re.findall(r"\n +b\d+ += (.*)", text))
        return Problem(
            f"{left} - ({right})",
            dict(zip(heading.split(), np.loadtxt(rows).T, strict=True)),
            float(part(r"Residual Standard Deviation: +(\S+)")),
            table[:, :2].T,
            table[:, 2],
        )

    def likelihood(self, start: Array) -> prodstream.Likelihood:
        def log_density(data: Any, b: Any) -> Any:
            names = FUNCTIONS | dict(data) | {f"b{i}": each for i, each in enumerate(b, 1)}
            return -0.5 * (eval(self.residual, {"__builtins__": {}}, names) / self.deviation) ** 2

        return prodstream.Likelihood(log_density, self.data, start={"b": start}, op="log_product")

    def is_solved_by(self, point: Array) -> bool:
        return np.allclose(point, self.certified, rtol=1e-4, atol=0)


def trust_exact(like: prodstream.Likelihood, start: Array) -> Any:
    """On the same exact derivatives."""
    try:
        return optimize.minimize(
            lambda point: -like(point),
            start,
            method="trust-exact",
            jac=lambda point: -like.value_and_gradient(point)[1],
            hess=lambda point: -like.hessian(point),
            options={"maxiter": 1000, "gtol": 1e-12},
        ).x
    except ValueError:  # It has stepped to a point without derivatives.
        return start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    warnings.simplefilter("ignore")
    solved: dict[str, dict[str, bool]] = {"prodstream": {}, "trust-exact": {}}
    for path in parser.parse_args().files:
        problem = Problem.read(path)
        for number, start in enumerate(problem.starts, 1):
            like, case = problem.likelihood(start), f"{path.stem}/{number}"
            solved["prodstream"][case] = problem.is_solved_by(like.fit().point)
            solved["trust-exact"][case] = problem.is_solved_by(trust_exact(like, start))
    for method, cases in solved.items():
        missed = [case for case, found in cases.items() if not found]
        print(f"{method}: {len(cases) - len(missed)} of {len(cases)}; missed {', '.join(missed)}")


if __name__ == "__main__":
    main()
