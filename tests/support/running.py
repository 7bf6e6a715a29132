"""A job in the background, whose ranks can be watched, signalled and measured through /proc."""

import contextlib
import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import launch
from launch import HANG_SECONDS, NO_GRACE


def descendants(pid):
    found = []
    with contextlib.suppress(OSError):
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in map(int, children.read_text().split()):
                found += [child, *descendants(child)]
    return found


def rank_of(pid):
    """None for a process that is not a rank."""
    with contextlib.suppress(OSError):
        for entry in Path(f"/proc/{pid}/environ").read_bytes().split(b"\0"):
            name, _, value = entry.partition(b"=")
            if name in (b"PMIX_RANK", b"PMI_RANK"):
                return int(value)
    return None


def peak_memory(pid):
    """The most that the process has had resident, in bytes."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def size_of(path):
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


class Running:
    """Starts programs as launch.run() does. Leaving its `with` block ends whatever still runs."""

    def __init__(self, *programs, cwd, flags=(), env=NO_GRACE, prefix=()):
        self.size = sum(program[0] for program in programs)
        self._pids = {}
        self.launcher_deadlocked = False
        self._folder = tempfile.TemporaryDirectory()
        self._stdout, self._stderr = (Path(self._folder.name, name) for name in ("out", "err"))
        with self._stdout.open("w") as stdout, self._stderr.open("w") as stderr:
            self.launcher = subprocess.Popen(
                [*prefix, *launch.command(*programs, flags=flags)],
                cwd=cwd,
                # Launchers that start together race for a shared session folder.
                env=launch.environment(TMPDIR=self._folder.name, **env),
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.running():
            for pid in [*descendants(self.launcher.pid), self.launcher.pid]:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            self.launcher.wait()
        self._folder.cleanup()

    def running(self):
        return self.launcher.poll() is None

    def living_ranks(self):
        return sum(rank_of(pid) is not None for pid in descendants(self.launcher.pid))

    def log(self):
        return self._stderr.read_text(errors="replace")

    def events(self, name):
        return launch.events(self.log().rpartition("\n")[0], name)

    def reaches(self, condition, pause=0.002):
        """Waits for the condition, and returns False if the job ends first."""
        deadline = time.monotonic() + HANG_SECONDS
        while not condition():
            if not self.running():
                return bool(condition())
            assert time.monotonic() < deadline, f"{self.living_ranks()} ranks hung:\n{self.log()}"
            time.sleep(pause)
        return True

    def until(self, condition):
        assert self.reaches(condition), f"the job ended too early:\n{self.log()}"

    def pid(self, rank):
        """Waits for that rank to start. The last rank is -1."""

        def found():
            if rank % self.size not in self._pids:
                self._pids |= {rank_of(pid): pid for pid in descendants(self.launcher.pid)}
            return rank % self.size in self._pids

        self.until(found)
        return self._pids[rank % self.size]

    def signal(self, rank, number):
        try:
            os.kill(self.pid(rank), number)
        except ProcessLookupError:
            if number != signal.SIGKILL:  # After one kill, the launcher may be first with the next.
                raise

    def _launcher_is_stuck(self):
        """Open MPI's launcher can deadlock, with every rank gone, if it ends them in a fence."""
        look_at, was_alone = time.monotonic() + 5, False

        def stuck():
            nonlocal look_at, was_alone
            if time.monotonic() < look_at or launch.mpi_family() == "mpich":
                return False
            look_at = time.monotonic() + 5
            # One look could fall in the moment before a sound launcher exits.
            before, was_alone = was_alone, self.living_ranks() == 0 and self.log() != ""
            return before and was_alone

        return stuck

    def wait(self):
        self.reaches(self._launcher_is_stuck())
        if self.running():
            self.launcher_deadlocked = True
            self.launcher.kill()
            self.launcher.wait()
        stdout = self._stdout.read_text(errors="replace")
        return subprocess.CompletedProcess(
            self.launcher.args, self.launcher.returncode, stdout, self.log()
        )
