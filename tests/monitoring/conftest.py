import json
import re
import subprocess
import time

import pytest

import launch


def wait_for(find):
    deadline = time.monotonic() + launch.HANG_SECONDS
    while not (found := find()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return found


class PausedJob:
    """A job of paused-worker that stands at state 500 until `finish`."""

    def __init__(self, folder, options, name, workers):
        self.gate = folder / "gate"
        self.log_file = folder / "log"
        line = launch.command(
            (workers, "paused-worker", name, self.gate),
            launch.aggregator("--block-states", 100, "--log-interval", 0.1, *options),
        )
        with self.log_file.open("w") as log:
            self.launcher = subprocess.Popen(
                line,
                cwd=folder,
                env=launch.environment(),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=log,
            )

    def log(self):
        """The whole lines so far. They must be UTF-8."""
        return self.log_file.read_bytes().rpartition(b"\n")[0].decode()

    def wait_for(self, pattern):
        return wait_for(lambda: re.search(pattern, self.log()))

    def event(self, name):
        return wait_for(lambda: launch.events(self.log(), name))[0]

    def finish(self):
        self.gate.touch()
        assert self.launcher.wait(launch.HANG_SECONDS) == 0, self.log()

    def entries(self):
        """Every line, as strict JSON."""
        return [json.loads(line, parse_constant=pytest.fail) for line in self.log().split("\n")]


@pytest.fixture
def paused_job(tmp_path):
    """Starts a PausedJob with the aggregator's options."""
    jobs = []

    def start(*options, name="scan", workers=1):
        jobs.append(PausedJob(tmp_path, options, name, workers))
        jobs[-1].wait_for("500 of 1000 states")
        return jobs[-1]

    yield start
    for job in jobs:
        job.launcher.terminate()
        job.launcher.wait()


@pytest.fixture(name="wait_for")
def wait_for_fixture():
    return wait_for


@pytest.fixture
def odd_name():
    """A stream's name with what JSON, fmt, printf and Prometheus escape, and how it is shown."""
    common = 'a"} 1 \\n {0} %s %v μ '
    return common + "\udcff", common + "\ufffd"


@pytest.fixture
def documented():
    """Gives a table of docs/monitoring.md as {first cell: the code words of the last cell}."""

    def table(heading):
        page = (launch.ROOT / "docs" / "monitoring.md").read_text()
        section = page.split(f"## {heading}\n")[1].split("\n## ")[0]
        rows = re.findall(r"^\| `(\w+)` \|.*\|([^|]*)\|$", section, re.MULTILINE)
        return {name: set(re.findall(r"`(\w+)`", last)) for name, last in rows}

    return table
