"""Python's arrays in device memory. A made-up library stands in where there is no GPU."""

import importlib.util
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import python_package

# isort: split
import prodstream
from launch import ROOT, run
from prodstream._arrays import dlpack

PROGRAMS = Path(__file__).parent / "programs"
REAL = [pytest.param(name, marks=pytest.mark.gpu) for name in ("cupy", "torch", "jax")]


@pytest.mark.parametrize("library", ["made-up", *REAL])
def test_they_give_the_results_of_numpy_arrays(library):
    if library != "made-up" and importlib.util.find_spec(library) is None:
        pytest.skip(f"needs {library}")
    job = run((2, sys.executable, "-B", PROGRAMS / "twins.py", library))
    assert job.stdout.count("all checks passed") == 2
    assert re.search(r"rank \d did .* of the work on a GPU", job.stderr)


@pytest.mark.gpu
@pytest.mark.skipif(importlib.util.find_spec("cupy") is None, reason="needs a GPU and cupy")
def test_the_code_in_the_docs(tmp_path):
    page = (ROOT / "docs/gpu-arrays.md").read_text()
    for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        run((2, sys.executable, "-c", block), cwd=tmp_path)
    assert prodstream.load(tmp_path / "scan.h5").best.state == pytest.approx(500, abs=40)
    best = prodstream.load(tmp_path / "normal.h5").best
    assert best.parameters == pytest.approx({"centre": 3, "scale": 1}, abs=0.05)


@pytest.mark.gpu
@pytest.mark.skipif(importlib.util.find_spec("torch") is None, reason="needs a GPU and torch")
def test_reading_a_tensor_leaves_each_threads_gpu_as_it_was():
    run((1, sys.executable, "-B", PROGRAMS / "current_gpu.py"))


EXPORTED_BY_TORCH = """
import contextlib, sys, types
sys.path.insert(0, {programs!r})
import numpy as np
from libraries import MadeUp, MadeUpArray
from prodstream._arrays.device import on_host

current = [0]

@contextlib.contextmanager
def device(index):
    current.append(index)
    yield
    current.pop()

class Tensor(MadeUpArray):
    def __dlpack_device__(self):
        return 2, 1

    def __dlpack__(self, *, stream):
        assert current[-1] == 1, "PyTorch's current device is not the tensor's"
        return super().__dlpack__(stream=stream)

MadeUp()
cuda = types.SimpleNamespace(device=device)
sys.modules["torch"] = types.SimpleNamespace(Tensor=Tensor, cuda=cuda)
assert on_host(Tensor(np.arange(3.0)), "rows").tolist() == [0, 1, 2] and current == [0]
"""


def test_a_tensor_is_exported_with_its_gpu_current_in_pytorch():
    run((1, sys.executable, "-B", "-c", EXPORTED_BY_TORCH.format(programs=str(PROGRAMS))))


@pytest.mark.parametrize("dtype", ["f8", "f4", "f2", "i8", "u1", "c16"])
def test_a_loan_describes_the_array(dtype):
    whole = np.zeros((6, 8), dtype)
    for array in (whole, whole.T, whole[1::2, ::-3], whole[2], whole[2, 3, ...]):
        loan = dlpack.Loan(array.__dlpack__(), "rows")
        assert (loan.address, loan.shape, loan.dtype) == (array.ctypes.data, array.shape, dtype)
        assert tuple(step * array.itemsize for step in loan.strides) == array.strides


def test_a_negative_stride_may_have_been_divided_as_unsigned():
    capsule = np.zeros(5)[::-2].__dlpack__()
    tensor = dlpack._Tensor.from_address(dlpack._capsule_pointer(capsule, b"dltensor"))
    tensor.strides[0] = (2**64 - 16) // 8
    assert dlpack.Loan(capsule, "rows").strides == (-2,)


def test_a_loan_keeps_the_array_and_then_lets_it_go():
    array = np.zeros(3)
    before = sys.getrefcount(array)
    loan = dlpack.Loan(array.__dlpack__(), "rows")
    assert sys.getrefcount(array) == before + 1
    del loan
    assert sys.getrefcount(array) == before


REFUSED = """
import sys
sys.path.insert(0, {programs!r})
import numpy as np, prodstream
from libraries import MadeUpArray
from mpi4py import MPI
rows = MadeUpArray(np.ones((2, 3)))
{change}
with prodstream.Job(MPI.COMM_WORLD) as job:
    try:
        job.allreduce(rows)
    except Exception as error:
        print(repr(error), job.allreduce([[2.0, 3.0]])[0].to_double())
"""


def refusal(change="", **variables):
    """The job goes on after it."""
    program = REFUSED.format(programs=str(PROGRAMS), change=change)
    job = run((1, sys.executable, "-B", "-c", program), env=variables)
    assert job.stdout.endswith(" 6.0\n")
    return job.stdout


def test_a_tensor_that_needs_a_gradient_is_refused():
    assert re.match(r"ValueError.*gradient.*detach", refusal("rows.requires_grad = True"))


def test_a_missing_gpu_is_named():
    causes = "no NVIDIA driver|no CUDA-capable device|built without CUDA"
    assert re.search(f"cannot read rows on GPU 0: .*({causes})", refusal(CUDA_VISIBLE_DEVICES=""))


def test_jax_arrays_are_copied_where_the_gpu_is_out_of_reach():
    members = "{'__module__': 'jaxlib', '__array__': lambda *_, **__: np.full((2, 3), 3.0)}"
    change = f"rows.__class__ = type('ArrayImpl', (MadeUpArray,), {members})"
    program = REFUSED.format(programs=str(PROGRAMS), change=change)
    program = program.replace("job.allreduce(rows)", "print(job.allreduce(rows)[1].to_double())")
    job = run((1, sys.executable, "-B", "-c", program), env={"CUDA_VISIBLE_DEVICES": ""})
    assert job.stdout == "27.0\n"


def test_a_missing_library_is_named(tmp_path):
    for library in python_package.LIBRARIES.glob("libprodstream.so*"):
        shutil.copy(library, tmp_path)
    found = refusal(LD_LIBRARY_PATH=f"{tmp_path}:{python_package.LIBRARIES}")
    assert re.search(r"libprodstream_cuda\.so.*No such file|built without CUDA", found)
