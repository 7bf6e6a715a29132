"""What the libraries export and import, and jobs in a program that has the same names."""

import os
import re
import shutil
import subprocess
import sys

import pytest

import python_package

# isort: split
import prodstream
from launch import BIN, ROOT, aggregator, run

LIBRARIES = [
    path
    for name in ("libprodstream.so", "libprodstream_aggregator.so", "libprodstream_cuda.so")
    if (path := python_package.LIBRARIES / name).exists()
]
AGGREGATOR = python_package.LIBRARIES / "libprodstream_aggregator.so"
# As mangled names spell them.
OTHER_LIBRARIES = re.compile(r"^H5|^XXH|3fmt|6spdlog|5boost|3CLI|8nlohmann")


def output(*line):
    return subprocess.run(line, capture_output=True, text=True, check=True).stdout


def symbols(library, *options):
    lines = output("nm", "--portability", "--without-symbol-versions", *options, library)
    return {line.split()[0] for line in lines.splitlines()}


def linked_hdf5():
    return re.search(r"libhdf5\S* => (\S+)", output("ldd", AGGREGATOR))[1]


@pytest.mark.parametrize("library", LIBRARIES, ids=lambda path: path.name)
def test_a_library_exports_only_its_own_names(library):
    exported = symbols(library, "--dynamic", "--defined-only")
    names = output("c++filt", "--no-params", *exported).splitlines()
    own = re.compile(r"((typeinfo|typeinfo name|vtable) for |.*thunk to )?prodstream(_|::)")
    assert names and [name for name in names if not own.match(name)] == []


@pytest.mark.parametrize("library", LIBRARIES, ids=lambda path: path.name)
def test_a_library_imports_nothing_that_a_program_may_have_in_another_version(library):
    imported = symbols(library, "--dynamic", "--undefined-only")
    # That one is never called.
    assert set(filter(OTHER_LIBRARIES.search, imported)) <= {"H5get_libversion"}


def test_each_function_of_the_c_header_is_exported():
    header = (ROOT / "include/prodstream/prodstream.h").read_text()
    declared = set(re.findall(r"PRODSTREAM_API[^;(#]*?\b(prodstream_\w+)\(", header))
    assert len(declared) > 20 and declared <= symbols(LIBRARIES[0], "--dynamic", "--defined-only")


@pytest.fixture(scope="module")
def impostor(tmp_path_factory):
    """Variables that load a library first. It has each name of those libraries, and only aborts."""
    folder = tmp_path_factory.mktemp("impostor")
    names = symbols(linked_hdf5(), "--dynamic", "--defined-only").union(*map(symbols, LIBRARIES))
    names = [name for name in names if OTHER_LIBRARIES.search(name) and name.isidentifier()]
    names = [name for name in names if "prodstream" not in name]
    assert {"H5Fcreate", "H5open"} < set(names) and any("4asio" in name for name in names)
    aliases = "".join(f'void {name}(void) __attribute__((alias("trap")));\n' for name in names)
    source, library = folder / "impostor.c", folder / "libimpostor.so"
    source.write_text("static void trap(void) { __builtin_trap(); }\n" + aliases)
    output("cc", "-shared", "-fPIC", source, "-o", library)
    return {"LD_PRELOAD": f"{os.environ.get('LD_PRELOAD', '')} {library}"}


def in_environment(variables, program):
    """The launcher keeps its own environment."""
    ranks, *line = program
    return (ranks, "env", *(f"{name}={value}" for name, value in variables.items()), *line)


@pytest.mark.parametrize("launched", [False, True], ids=["hosted", "launched"])
def test_a_job_is_stored_and_resumed_beside_other_libraries(tmp_path, impostor, launched):
    variables = impostor | {"HDF5_VOL_CONNECTOR": "theirs", "HDF5_DRIVER": "theirs"}
    path = tmp_path / "scan.h5"
    store = ("-o", path, "--resume")
    worker = (1, "prodstream-worker", "synthetic", "--count", 100)
    programs = [worker, aggregator(*store)] if launched else [(*worker, *store)]
    programs = [in_environment(variables, program) for program in programs]
    run(*programs)
    assert len(prodstream.load(path).log_abs) == 100
    assert not path.with_suffix(".h5.journal").exists()
    assert "nothing was computed" in run(*programs).stderr


def test_a_failure_to_load_hdf5_is_not_blamed_on_the_result(tmp_path):
    path = shutil.copy(ROOT / "tests/store/format-2/result.h5", tmp_path)
    line = ("prlimit", "--fsize=500000", BIN / "prodstream-aggregator", "--export", "-o", path)
    ended = subprocess.run(line, capture_output=True, text=True)
    assert ended.returncode == 1
    assert re.search(r"error: cannot load a copy of \S+hdf5\S+: File too large", ended.stderr)


BESIDE_H5PY = """
import os, h5py, numpy as np, prodstream, xarray
from mpi4py import MPI

def scan(name):
    with prodstream.Job(MPI.COMM_WORLD, output=name) as job:
        with job.open("scan", states=3, width=1) as stream:
            stream.push_block(0, np.array([[1.0], [2.0], [4.0]]))

def held():
    links = (os.path.realpath(f"/proc/self/fd/{number}") for number in os.listdir("/proc/self/fd"))
    return [link for link in links if "prodstream" in link and "memfd" in link or "hdf5" in link]

with h5py.File("own.h5", "w") as own:
    before = h5py.h5s.create(h5py.h5s.SCALAR).id
    scan("first.h5")
    assert h5py.h5s.create(h5py.h5s.SCALAR).id == before + 1, "the scan used h5py's library"
    own["kept"] = 1
assert held() == []

os.mkdir("elsewhere")
os.chdir("elsewhere")
scan("second.h5")
with xarray.open_dataset("second.h5", group="scan") as opened:
    assert dict(opened.sizes) == {"state": 3} and opened.exponent.values.tolist() == [1, 2, 3]
"""


def test_h5py_has_its_library_to_itself_and_xarray_finds_the_states():
    run((1, sys.executable, "-B", "-c", BESIDE_H5PY))


def test_the_headers_need_nothing_that_the_standard_abi_of_mpi_lacks(tmp_path):
    (tmp_path / "mpi.h").write_text("typedef struct MPI_ABI_Comm* MPI_Comm;\n")
    header = ROOT / "include/prodstream/prodstream.h"
    output("cc", "-fsyntax-only", "-I", tmp_path, "-I", ROOT / "include", header)
