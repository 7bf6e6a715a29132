"""The jobs of the fault tests, and what every failure has to look like."""

import re

import pytest

import launch
import stored
from running import Running

# For tests that count on where blocks end, which by default depends on timing.
SMALL_BLOCKS = ("--block-states", 64)

counts_memory = pytest.mark.skipif(launch.UNDER_ASAN, reason="ASan has memory of its own")


def pushers(ranks, *arguments):
    return (ranks, "fault-driver", *arguments)


def synthetic(ranks, *arguments):
    return (ranks, "prodstream-worker", "synthetic", *arguments)


def mixture(ranks, *arguments, data=launch.DATA / "faithful.csv", column="waiting"):
    model = ("normal-mixture", "--data", data, "--column", column)
    return (ranks, "prodstream-worker", *model, *arguments)


def mixture_grid(mu1="50:60:20", mu2="75:85:20"):
    axes = ["weight=0.36", f"mu1={mu1}", "sigma1=5:7:3", f"mu2={mu2}", "sigma2=5.9"]
    return [word for axis in axes for word in ("--grid", axis)]


def write_state_table(path, states, sigma=6):
    rows = (f"0.36,{50 + state / states},{sigma},80,5.9\n" for state in range(states))
    path.write_text("weight,mu1,sigma1,mu2,sigma2\n" + "".join(rows))
    return path


def aggregator(output, *arguments, program="prodstream-aggregator"):
    return (1, program, "-o", output, "--log-format", "json", *arguments)


def hosting(workers, aggregator):
    """The workers alone, with that aggregator's options for the one that they host."""
    return (*workers, *aggregator[2:])


def wrapped(wrapper, program):
    """The program, started through a command such as prlimit."""
    return (program[0], *wrapper, launch.BIN / program[1], *program[2:])


def attempt(*programs, cwd, **options):
    with Running(*programs, cwd=cwd, **options) as job:
        return job.wait()


def succeed(*programs, **options):
    ended = attempt(*programs, **options)
    assert ended.returncode == 0, ended.stderr
    return ended


def assert_one_message(ended, pattern):
    """Checks for a non-zero exit and a single error, from any rank, which matches the pattern."""
    messages = [entry["message"] for entry in launch.events(ended.stderr, "failure")]
    messages += re.findall(r"^prodstream(?:-\w+)?: (?:error: )?(.*)", ended.stderr, re.MULTILINE)
    assert ended.returncode != 0, ended.stderr
    assert len(messages) == 1 and re.search(pattern, messages[0]), ended.stderr
    assert "terminate called" not in ended.stderr


def refuse(*programs, saying, **options):
    ended = attempt(*programs, **options)
    assert_one_message(ended, saying)
    return ended


def first_states(ended):
    """Where each stream began."""
    return [entry["first_state"] for entry in launch.events(ended.stderr, "open")]


def journal_of(output):
    return output.with_name(output.name + ".journal")


def until_stored(job, output, states):
    """Waits until the journal holds that many states."""
    job.until(lambda: stored.journalled_states(journal_of(output)) >= states)
