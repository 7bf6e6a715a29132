"""A real Jupyter kernel outlives each mistake, and can do the next thing rightly."""

import time

import pytest

import launch

jupyter_client = pytest.importorskip("jupyter_client")

START = """
import os, time, numpy as np, prodstream
from mpi4py import MPI

def scan(function=lambda x, mu: -((x - mu) ** 2), output="scan.h5", **options):
    return prodstream.run_model(function, data=np.ones(1), grid={"mu": (0, 4, 5)},
                                op="log_product", output=output, overwrite=True, **options)

def new_job(output="pushed.h5", **options):
    return prodstream.Job(MPI.COMM_WORLD, output, **{"overwrite": True, **options})

def wait_for_interrupt():
    open("waiting", "w").close()
    time.sleep(600)

job = prodstream.Job(MPI.COMM_WORLD)
"""
SOUND = """
assert scan().best.state == 1
with job.serve(lambda p: 2 * p, op="sum") as f:
    assert f([3.0]) == 6
with new_job() as j, j.open(states=1, width=1) as s:
    s.push(0, [3])
"""
STREAM = "with new_job() as j, j.open(states=9, width=1) as s: "
MISTAKES = {
    "with job.serve(lambda p: p) as f: f([1.0]), misspelt": "NameError",
    "with job.serve(lambda p: p[:, 7:8, 0]) as f: f([1.0])": "IndexError",
    "with job.serve(lambda p: 1.0) as f: f([1.0])": "ValueError",
    "with job.serve(lambda p: p, total_width=5) as f: f([1.0])": "Error",
    "with job.serve(lambda p: wait_for_interrupt()) as f: f([1.0])": "KeyboardInterrupt",
    "with job.serve(lambda p: p) as f: wait_for_interrupt()": "KeyboardInterrupt",
    "with job.serve(lambda p: p) as f: raise SystemExit(3)": "SystemExit",
    "f([1.0])": "Error",
    "job.allreduce([[1.0]], weights=[0.5])": "Error",
    "job.allreduce([[1.0]], op='sum', powers_of_two=[1])": "Error",
    "job.open(name='a/b', states=1, width=1)": "Error",
    "new_job(device='tpu')": "Error",
    "new_job('no/such.h5').open(states=1, width=1)": "Error",
    "new_job('pushed.txt').open(states=1, width=1)": "Error",
    "new_job(overwrite=False).open(states=1, width=1)": "Error",
    "new_job(overwrite=False, resume=True).open(states=1, width=2)": "Error",
    "new_job(memory='1').open(states=1, width=1)": "Error",
    "new_job(device='gpu:99').open(states=1, width=1, fold='off').close()": "Error",
    STREAM + "s.push(1, [1])": "Error",
    STREAM + "s.push(0, [1]), s.push(0, [1])": "Error",
    STREAM + "s.push(0, [1, 2])": "ValueError",
    STREAM + "s.push(0, [1])": "Error",
    STREAM + "s.push(0, [1]), 1 / 0": "ZeroDivisionError",
    STREAM + "s.push(0, [1]), wait_for_interrupt()": "KeyboardInterrupt",
    STREAM + "j.open(states=1, width=1)": "Error",
    STREAM + "s.sync(5)": "Error",
    "s.push(1, [1])": "Error",
    "j.allreduce([[1.0]])": "Error",
    "scan(lambda x, mu: misspelt)": "Error",
    "scan(lambda x, mu: 1 / int(mu.max() < 3) * mu)": "Error",
    "scan(lambda x, mu: wait_for_interrupt() if mu.max() > 2 else mu)": "KeyboardInterrupt",
    "scan(lambda x, nu: nu)": "Error",
    "scan(output='no/such.h5')": "Error",
    "prodstream.run_model(lambda x, mu: mu)": "Error",
}


def test_every_mistake_is_an_exception(tmp_path):
    start = jupyter_client.manager.start_new_kernel
    environment = launch.environment(HOME=str(tmp_path))
    kernel, client = start(launch.HANG_SECONDS, cwd=tmp_path, env=environment)

    def run(cell):
        request = client.execute(cell, stop_on_error=False)
        if "wait_for_interrupt()" in cell and cell != START:
            deadline = time.monotonic() + launch.HANG_SECONDS
            while not (tmp_path / "waiting").exists():
                assert time.monotonic() < deadline
                time.sleep(0.01)
            (tmp_path / "waiting").unlink()
            kernel.interrupt_kernel()
        # A kernel that starts slowly is asked several times whether it is ready, and answers each.
        while True:
            reply = client.get_shell_msg(timeout=launch.HANG_SECONDS)
            if reply["parent_header"]["msg_id"] == request:
                return reply["content"].get("ename"), reply["content"].get("evalue")

    try:
        assert run(START) == run(SOUND) == (None, None)
        for cell, raised in MISTAKES.items():
            assert run(cell)[0] == raised, cell
            assert run(SOUND) == (None, None), cell
    finally:
        client.stop_channels()
        kernel.shutdown_kernel(now=True)
