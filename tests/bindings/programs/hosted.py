"""usage: hosted.py OUTPUT fresh|resume

Pushes five states with outputs, weights and parameters, as test_hosted_streams.py describes.
"""

import sys
from pathlib import Path

import pytest

import prodstream
from mpi4py import MPI


def show(what, first, results):
    sys.stdout.write(f"{what} {first}: {' '.join(f'{each:g}' for each in results.to_double())}\n")


resume = sys.argv[2] == "resume"
job = prodstream.Job(
    MPI.COMM_WORLD,
    output=Path(sys.argv[1]),
    resume=resume,
    overwrite=not resume,
    device="cpu",
    memory=64 << 20,
    arguments=["--log-format", "json"],
)
with pytest.raises(TypeError, match="list of strings"):
    job.open(width=1, parameters="mu")
with pytest.raises(TypeError, match="needs this rank's width"):
    job.open(states=1)

with job.open(
    states=None,
    outputs={"a": 1, "b": (2, "sum")},
    weights=[2, 1, -2],
    parameters=["mu", "sigma"],
    random=True,
    gather="all",
) as stream:
    with pytest.raises(ValueError, match="each push needs theirs"):
        stream.push(0, [0, 0, 1])
    with pytest.raises(ValueError, match=r"parameters must have the shape \(1, 2\)"):
        stream.push_block(0, [[0, 0, 1]], parameters=[[0], [0]])
    if stream.first_state() == 0:
        for n in range(2):
            stream.push(n, [n, n, 1], 1, parameters=[n, -n])
        first = stream.sync()
        rest = range(2, 5)
        stream.push_block(2, [[n, n, 1] for n in rest], [1] * 3, [[n, -n] for n in rest])
    else:
        first = stream.sync(end=2)
    synced = stream.sync()
assert first.to_double().tolist() == [0, 4]  # They outlast the later calls.
show("synced a", synced.first_state, synced)
show("synced b", synced.outputs["b"].first_state, synced.outputs["b"])
show("gathered b", 0, stream.outcome.outputs["b"])
