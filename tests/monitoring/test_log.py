import re

import pytest

import launch

JSON = ("--log-format", "json")
COMMON = {"time", "level", "event", "message"}


def test_json_lines_are_the_documented_ones(paused_job, documented, tmp_path, monkeypatch):
    monkeypatch.setenv("SPDLOG_LEVEL", "debug")
    job = paused_job(*JSON, "-o", tmp_path / "scan.h5", "--metrics", 0)
    job.event("stall")
    job.finish()

    fields = documented("The JSON log")
    entries = job.entries()
    for entry in entries:
        assert set(entry) == COMMON | fields[entry["event"]], entry
    assert {entry["event"] for entry in entries} >= {
        *("start", "metrics", "open", "block"),
        *("nan", "progress", "stall", "close", "results"),
    }
    assert (job.event("nan")["state"], job.event("nan")["level"]) == (7, "warning")
    assert (job.event("stall")["state"], job.event("stall")["ranks"]) == (500, [0])
    assert (job.event("close")["states_done"], job.event("close")["seconds_left"]) == (1000, 0)


def test_the_device_is_logged_where_there_are_sources_to_reduce(
    paused_job, documented, monkeypatch
):
    monkeypatch.setenv("PRODSTREAM_GROUP_SIZE", "1")
    job = paused_job(*JSON, "--no-output", workers=2)
    job.finish()
    assert set(job.event("device")) == COMMON | documented("The JSON log")["device"]


def test_a_failure_is_a_json_line_too(tmp_path):
    job = launch.run(
        (1, "prodstream-worker", "synthetic"),
        launch.aggregator(*JSON, "-o", tmp_path / "no\nfolder" / "scan.h5"),
        check=False,
    )
    (failure,) = launch.events(job.stderr, "failure")
    assert job.returncode == 1
    assert failure["level"] == "error"
    assert "folder" in failure["message"]


def test_an_odd_name_stays_text_in_json(paused_job, odd_name):
    job = paused_job(*JSON, name=odd_name[0])
    job.finish()
    assert {entry["stream"] for entry in job.entries() if "stream" in entry} == {odd_name[1]}


def test_the_text_log_has_one_stamped_line_an_entry(paused_job, odd_name, tmp_path):
    job = paused_job("-o", tmp_path / "two\nlines\x1b[2J.h5", name=odd_name[0])
    job.finish()
    for line in job.log().split("\n"):
        assert re.match(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d prodstream (info|warning): ", line)
        assert line.isprintable()
    assert f"info: {odd_name[1]}: 100.0% | 0:00:00 left" in job.log()


def limit_of(worker_options, aggregator):
    job = launch.run((1, "prodstream-worker", "synthetic", *worker_options), aggregator)
    return launch.events(job.stderr, "close")[0]["limit"]


def test_slow_workers_are_named_as_the_limit():
    assert limit_of(("--count", 1000, "--delay-us", 1000), launch.aggregator(*JSON)) == "workers"


@pytest.mark.parametrize("stage", ["intake", "disk"])
def test_a_slowed_stage_is_named_as_the_limit(tmp_path, stage):
    preload = f"LD_PRELOAD={launch.BIN.parent / 'lib' / f'libslow-{stage}.so'}"
    options = (*JSON, "--device", "cpu", "--block-states", 100, "-o", tmp_path / "scan.csv")
    aggregator = (1, "env", preload, "prodstream-aggregator", *options)
    assert limit_of(("--count", 5000), aggregator) == stage
