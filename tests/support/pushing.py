"""Runs push-driver jobs."""

import numpy as np

from exact import RESULT, read_results
from launch import aggregator, run

PRODUCT, LOG_PRODUCT, SUM = 0, 1, 2
AUTO, FOLDED, RAW = 0, 1, 2


def split(width, ranks):
    """Unequal widths that add up to `width`."""
    cuts = [width * rank**2 // ranks**2 for rank in range(ranks + 1)]
    return np.diff(cuts).tolist()


def driver(states, widths, *options):
    listed = ",".join(map(str, widths))
    return (len(widths), "push-driver", "--states", states, "--widths", listed, *options)


def push(folder, states, widths, *options, reducer=(), flags=()):
    """Pushes made-up factors, or those that the options name. Returns the results and the job."""
    output = folder / "scan.h5"
    job = run(
        driver(states, widths, *options),
        aggregator("-o", output, "--overwrite", *reducer),
        flags=flags,
    )
    return output, job


def factor_options(folder, rows):
    np.asarray(rows, dtype=np.float64).tofile(folder / "factors")
    return ("--factors", folder / "factors")


def push_rows(folder, rows, widths, *options, reducer=()):
    """The results for one row of factors a state."""
    options = (*factor_options(folder, rows), *options)
    return read_results(push(folder, len(rows), widths, *options, reducer=reducer)[0])


def gathered(prefix, rank):
    return np.fromfile(f"{prefix}{rank}", RESULT)
