"""CuPy, PyTorch, JAX and a made-up library, each with the same few calls."""

import contextlib
import ctypes
import os

import numpy as np

from prodstream._arrays import device


class MadeUpArray:
    """A NumPy array that claims to lie in a GPU, and gives its values only through DLPack."""

    def __init__(self, array):
        self.array, self.ndim, self.dtype = array, array.ndim, array.dtype

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, *, stream):
        assert stream > 2, "it was not given the reader's own stream"
        return self.array.__dlpack__()

    def __array__(self, *arguments, **keywords):
        raise AssertionError("NumPy was to read a GPU's memory")

    def __getitem__(self, index):
        return MadeUpArray(self.array[index])

    def __mul__(self, other):
        return MadeUpArray(self.array * other)

    @property
    def T(self):
        return MadeUpArray(self.array.T)


class MadeUp:
    runs_backwards = True
    side_stream = contextlib.nullcontext

    def __init__(self):
        device._make = ctypes.CDLL("libhost-reader.so").make_host_reader

    def put(self, array):
        return MadeUpArray(np.array(array))

    def slow_one(self):
        return 1.0

    def on_cpu(self, array):
        return array


class Real:
    runs_backwards = True

    def slow_one(self):
        """It is ready only some milliseconds from now."""
        matrix = self.put(np.eye(4096))
        for _ in range(5):
            matrix = matrix @ matrix
        return matrix[0, 0]


class CuPy(Real):
    def __init__(self):
        import cupy

        self.put = cupy.array
        self.side_stream = lambda: cupy.cuda.Stream(non_blocking=True)
        self.on_cpu = np.asarray


class Torch(Real):
    runs_backwards = False

    def __init__(self):
        import torch

        self.put = lambda array: torch.tensor(array, device="cuda")
        self.side_stream = lambda: torch.cuda.stream(torch.cuda.Stream())
        self.on_cpu = lambda array: torch.tensor(array).pin_memory()


class Jax(Real):
    side_stream = contextlib.nullcontext

    def __init__(self):
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        import jax

        jax.config.update("jax_enable_x64", True)
        self.put = lambda array: jax.device_put(array, jax.devices("gpu")[0])
        self.on_cpu = lambda array: jax.device_put(array, jax.devices("cpu")[0])


BY_NAME = {"made-up": MadeUp, "cupy": CuPy, "torch": Torch, "jax": Jax}
