import contextlib
import json
import re
import time

import pytest

import launch
from running import Running


def wait_for(find):
    deadline = time.monotonic() + launch.HANG_SECONDS
    while not (found := find()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return found


class PausedJob(Running):
    """A job of paused-worker that stands at state 500 until `finish`."""

    def __init__(self, folder, options, name, workers):
        self.gate = folder / "gate"
        super().__init__(
            (workers, "paused-worker", name, self.gate),
            launch.aggregator("--block-states", 100, "--log-interval", 0.1, *options),
            cwd=folder,
        )

    def log(self):
        """The whole lines so far. They must be UTF-8."""
        return self._stderr.read_bytes().rpartition(b"\n")[0].decode()

    def wait_for(self, pattern):
        self.until(lambda: re.search(pattern, self.log()))
        return re.search(pattern, self.log())

    def event(self, name):
        self.until(lambda: launch.events(self.log(), name))
        return launch.events(self.log(), name)[0]

    def finish(self):
        self.gate.touch()
        assert self.wait().returncode == 0, self.log()

    def entries(self):
        """Every line, as strict JSON."""
        return [json.loads(line, parse_constant=pytest.fail) for line in self.log().split("\n")]


@pytest.fixture
def paused_job(tmp_path):
    """Starts a PausedJob with the aggregator's options."""
    with contextlib.ExitStack() as jobs:

        def start(*options, name="scan", workers=1):
            job = jobs.enter_context(PausedJob(tmp_path, options, name, workers))
            job.wait_for("500 of 1000 states")
            return job

        yield start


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
