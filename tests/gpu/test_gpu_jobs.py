"""Whole jobs on a GPU. Without one they are skipped."""

import contextlib
import itertools
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from exact import assert_made_up, read_results
from launch import aggregator, command, environment, events, run
from pushing import FOLDED, PRODUCT, RAW, SUM, driver, factor_options, push, split
from real_data import FAITHFUL_FIT, FAITHFUL_LOG, RAND_FIT, RAND_LOG, grid, mixture, poisson

ON_GPU = ("--device", "gpu")
pytestmark = pytest.mark.gpu


def test_real_data(tmp_path):
    for workers, wanted in [
        (mixture(4, *grid(FAITHFUL_FIT), "--fold", "off"), FAITHFUL_LOG),
        (poisson(4, *grid(RAND_FIT)), RAND_LOG),
    ]:
        run(workers, aggregator("-o", tmp_path / "fit.h5", "--overwrite", *ON_GPU))
        assert read_results(tmp_path / "fit.h5")["log_abs"] == pytest.approx([wanted], abs=1e-10)


def test_the_bits_do_not_depend_on_device_folding_or_ranks(tmp_path):
    seen = set()
    for device, fold, ranks in itertools.product(["gpu", "cpu"], [RAW, FOLDED], [1, 4, 15]):
        options = ("--fold", fold, "--way", "mixed")
        output, _ = push(
            tmp_path, 50_000, split(750, ranks), *options, reducer=("--device", device)
        )
        seen.add(read_results(output).tobytes())
    assert len(seen) == 1
    assert_made_up(read_results(output), 50_000, 750)


def test_a_missing_gpu_number_is_named():
    job = run(driver(10, [1]), aggregator("--device", "gpu:99"), check=False)
    assert job.returncode != 0
    assert "there is no GPU 99" in job.stderr


def test_copying_and_reducing_overlap_receiving():
    job = run(
        (4, "push-driver", "--states", 200_000, "--widths", "500,500,500,500", "--fold", RAW),
        aggregator(*ON_GPU, "--log-format", "json"),
        env={"SPDLOG_LEVEL": "debug"},
    )
    blocks = events(job.stderr, "block")
    overlapping = sum(
        any(
            block["copy_start"] < later["receive_end"]
            and later["receive_start"] < block["reduce_end"]
            for later in blocks[index + 1 : index + 4]
        )
        for index, block in enumerate(blocks)
    )
    print(f"{overlapping} of {len(blocks)} blocks were on the GPU while a later one was received")
    assert overlapping > 0


def programs_on_the_gpu(folder):
    """The names of those that run in this folder. Other suites use the GPU too."""
    query = ["nvidia-smi", "--query-compute-apps=pid", "--format=csv,noheader"]
    names = []
    for pid in subprocess.run(query, capture_output=True, text=True, check=True).stdout.split():
        with contextlib.suppress(OSError):
            if Path(f"/proc/{pid}/cwd").samefile(folder):
                names.append(Path(f"/proc/{pid}/exe").readlink().name)
    return names


def test_only_the_aggregator_holds_the_gpu(tmp_path):
    workers = (8, "prodstream-worker", "synthetic", "--count", 5_000_000, "--delay-us", 500)
    line = command(workers, aggregator(*ON_GPU))
    options = {"cwd": tmp_path, "env": environment(), "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(line, **options) as job:
        assert any("reducing on GPU" in entry for entry in job.stderr)
        holders = programs_on_the_gpu(tmp_path)
        job.terminate()
        job.communicate()
    assert holders == ["prodstream-aggregator"]


@pytest.mark.parametrize("fold", [RAW, FOLDED], ids=["raw", "folded"])
def test_gpu_and_cpu_workers_share_a_job(tmp_path, fold):
    job = run(
        (1, "push-driver", "--states", 70_001, "--widths", "30,50,700", "--fold", fold),
        (1, "device-driver", 70_001, 50, 30, 780, fold),
        (1, "device-driver", 70_001, 700, 80, 780, fold),
        aggregator("-o", tmp_path / "mixed.h5", "--block-states", 1003),
    )
    assert sorted(re.findall(r"rank (\d) on \S+ has GPU \d", job.stderr)) == ["1", "2"]
    on_cpu, _ = push(tmp_path, 70_001, [780], reducer=("--device", "cpu"))
    assert read_results(tmp_path / "mixed.h5").tobytes() == read_results(on_cpu).tobytes()


@pytest.mark.parametrize(("fold", "weighted"), [(RAW, "no"), (FOLDED, "no"), (FOLDED, "yes")])
def test_device_rows_give_the_results_of_host_rows(fold, weighted):
    job = run((2, "device-twin", fold, weighted), aggregator("--no-output", *ON_GPU))
    assert "3 outputs, 0 differences, parameters agree" in job.stdout


@pytest.mark.parametrize("setting", ["PRODSTREAM_GROUP_SIZE", "PRODSTREAM_NODE_SIZE"])
@pytest.mark.parametrize("op", [PRODUCT, SUM])
def test_cub_reduces_the_groups(tmp_path, monkeypatch, setting, op):
    random = np.random.default_rng(4)
    rows = random.uniform(0.1, 2, (20_000, 120))
    rows[::7] *= 10.0 ** random.integers(-300, 300, rows[::7].shape)  # These sums have extras.
    rows[777, 100] = np.nan
    options = (*factor_options(tmp_path, rows), "--op", op)
    on_cpu = read_results(push(tmp_path, 20_000, [120], *options, reducer=("--device", "cpu"))[0])
    monkeypatch.setenv(setting, "3")
    output, job = push(tmp_path, 20_000, [10] * 12, *options, reducer=ON_GPU)
    assert "merged into 4 sources" in job.stderr and "reducing on GPU" in job.stderr
    assert "state 777 is NaN: the row from rank 10" in job.stderr
    assert read_results(output).tobytes() == on_cpu.tobytes()


def test_a_hosted_aggregator_starts_the_gpu_only_if_it_has_to_reduce(tmp_path):
    for fold, on_gpu in [(FOLDED, False), (RAW, True)]:
        output = tmp_path / f"{fold}.h5"
        job = run(driver(50_000, [30, 50], "--fold", fold, "-o", output))
        assert ("reducing on GPU" in job.stderr) == on_gpu
        assert_made_up(read_results(output), 50_000, 80)
