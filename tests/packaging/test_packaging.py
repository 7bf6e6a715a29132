import os
import re
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

import launch

BUILD = Path(os.environ.get("PRODSTREAM_BUILD", launch.BIN.parent))


def run(*line, **options):
    done = subprocess.run(line, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def cached(name):
    found = re.search(rf"^{name}:\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE)
    return found[1] if found else ""


def configure(source, build, *options, **run_options):
    """With the compiler and the MPI of the build under test."""
    names = ("CMAKE_CXX_COMPILER", "MPI_C_COMPILER", "MPI_CXX_COMPILER", "MPI_Fortran_COMPILER")
    same = [f"-D{name}={cached(name)}" for name in names if cached(name)]
    generator = cached("CMAKE_GENERATOR")
    return run("cmake", "-S", source, "-B", build, "-G", generator, *same, *options, **run_options)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that has been moved since."""
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


@pytest.mark.parametrize("flags", ["", "-O2 -ffast-math"])
def test_an_outside_project_builds_and_runs_against_the_installed_package(prefix, tmp_path, flags):
    source = shutil.copytree(launch.ROOT / "examples", tmp_path / "examples")
    build = tmp_path / "build"
    configure(source, build, f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_CXX_FLAGS={flags}")
    run("cmake", "--build", build, "--target", "scan_with_prodstream" if flags else "all", "-j1")
    program = build / "scan_with_prodstream"
    assert str(prefix) in run("ldd", program)

    results = tmp_path / "scan.h5"
    launch.run((2, program), (1, prefix / "bin" / "prodstream-aggregator", "-o", results))
    observations = 3 + np.tan(np.pi * ((np.arange(25_000) + 0.5) / 25_000 - 0.5))
    centres = np.arange(11)[:, None]
    expected = -np.log(np.pi * (1 + (observations - centres) ** 2)).sum(axis=1)
    with h5py.File(results) as file:
        np.testing.assert_allclose(file["scan/log_abs"][::1000], expected, rtol=1e-12)


def test_a_formula_has_the_same_bits_whatever_its_project_builds_with(prefix, tmp_path):
    shutil.copy(launch.ROOT / "examples" / "laplace.cpp", tmp_path)
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(own CXX)\n"
        "find_package(prodstream REQUIRED)\nprodstream_add_model(laplace laplace.cpp)\n"
    )
    build = tmp_path / "build"
    flags = "-DCMAKE_CXX_FLAGS=-Ofast -ffast-math -ffp-contract=fast -march=native -flto"
    configure(tmp_path, build, f"-DCMAKE_PREFIX_PATH={prefix}", flags)
    run("cmake", "--build", build, "-j1")

    scan = ("--data", launch.DATA / "faithful.csv", "--column", "eruptions")
    scan += ("--grid", "centre=1:5:30", "--grid", "scale=1e-3:3:30")
    for program, output in [(build / "laplace", "own.csv"), ("laplace", "ours.csv")]:
        launch.run((1, program, *scan, "-o", tmp_path / output))
    assert (tmp_path / "own.csv").read_text() == (tmp_path / "ours.csv").read_text()


def test_the_installed_worker_finds_its_library_and_needs_no_cuda_or_hdf5(prefix):
    libraries = run("ldd", prefix / "bin" / "prodstream-worker")
    assert str(prefix) in libraries
    assert not re.search(r"not found|libcuda|libhdf5", libraries)


def test_a_worker_hosts_the_aggregator_of_its_own_installation(prefix, tmp_path):
    scan = ("synthetic", "--count", 100, "-o", tmp_path / "scan.h5")
    run("cmake", "--install", BUILD, "--prefix", tmp_path, "--component", "worker")
    ended = launch.run((1, tmp_path / "bin" / "prodstream-worker", *scan), check=False)
    assert ended.returncode != 0 and "Install prodstream-aggregator" in ended.stderr

    launch.run((2, prefix / "bin" / "prodstream-worker", *scan))
    with h5py.File(tmp_path / "scan.h5") as file:
        assert len(file["scan/log_abs"]) == 100


def test_without_tests_nothing_of_theirs_is_needed(tmp_path):
    options = ("-DBUILD_TESTING=OFF", "-DCMAKE_DISABLE_FIND_PACKAGE_GTest=ON")
    configure(launch.ROOT, tmp_path, "-DPRODSTREAM_CUDA=OFF", *options)
    assert not (tmp_path / "tests").exists()
    assert "Total Tests: 0" in run("ctest", "--test-dir", tmp_path, "-N")


def test_an_nvcc_that_refuses_its_host_compiler_gives_a_cpu_build(tmp_path):
    nvcc = tmp_path / "bin" / "nvcc"
    nvcc.parent.mkdir()
    nvcc.write_text("#!/bin/sh\necho 'unsupported GNU version' >&2\nexit 1\n")
    nvcc.chmod(0o755)
    # The host compiler rules out any real toolkit too.
    env = {**os.environ, "CUDA_HOME": str(tmp_path), "CUDAHOSTCXX": "/bin/false"}
    env.pop("CUDACXX", None)
    output = configure(launch.ROOT, tmp_path / "build", "-DBUILD_TESTING=OFF", env=env)
    assert "unsupported GNU version" in output
    assert "Building without CUDA" in output


@pytest.mark.skipif(launch.UNDER_ASAN, reason="cpack hangs with ASan preloaded")
def test_the_debs_declare_what_they_need(tmp_path):
    if not (shutil.which("dpkg-shlibdeps") and cached("MPI_C_COMPILER").startswith("/usr/bin/")):
        pytest.skip("it needs dpkg-dev, and the system's own MPI")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (worker,) = tmp_path.glob("prodstream-worker_*.deb")
    (aggregator,) = tmp_path.glob("prodstream-aggregator_*.deb")

    needs = run("dpkg-deb", "--field", worker, "Depends")
    assert re.search("libopenmpi|libmpich", needs)
    assert not re.search("hdf5|cuda|nvidia|prodstream", needs)
    files = run("dpkg-deb", "--contents", worker)
    for name in ("bin/prodstream-worker", "prodstream.hpp", "prodstream-config.cmake"):
        assert name in files

    needs = run("dpkg-deb", "--field", aggregator, "Depends")
    assert "libhdf5" in needs
    assert not re.search("cuda|nvidia", needs)
    files = run("dpkg-deb", "--contents", aggregator)
    assert "usr/bin/prodstream-aggregator" in files and "libprodstream_aggregator.so" in files
