"""Reads a tensor on the last GPU, and checks that no thread gains or loses a CUDA context."""

import ctypes
from concurrent.futures import ThreadPoolExecutor

import torch

from prodstream._arrays import device

driver = ctypes.CDLL("libcuda.so.1")


def current_context():
    context = ctypes.c_void_p()
    assert driver.cuCtxGetCurrent(ctypes.byref(context)) == 0
    return context.value


def has_context(gpu):
    flags, active = ctypes.c_uint(), ctypes.c_int()
    assert driver.cuDevicePrimaryCtxGetState(gpu, ctypes.byref(flags), ctypes.byref(active)) == 0
    return bool(active.value)


def copy_in_a_thread_without_a_context():
    assert current_context() is None
    device._readers.of(last, "rows")
    assert array.to_host().tolist() == [0, 1, 2]
    assert current_context() is None


last = torch.cuda.device_count() - 1
tensor = torch.arange(3.0, device=f"cuda:{last}")
before = current_context()
array = device.device_array(tensor, "rows")
assert current_context() == before and torch.cuda.current_device() == 0
with ThreadPoolExecutor(1) as pool:
    pool.submit(copy_in_a_thread_without_a_context).result()
assert last == 0 or not has_context(0)
