"""Starts MPMD jobs. PRODSTREAM_BIN holds the programs, and PRODSTREAM_MPIEXEC is the launcher."""

import functools
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
DATA = ROOT / "examples" / "data"
BIN = Path(os.environ.get("PRODSTREAM_BIN", ROOT / "build" / "release" / "bin")).resolve()
MPIEXEC = os.environ.get("PRODSTREAM_MPIEXEC", "mpiexec")
UNDER_ASAN = "PRODSTREAM_ASAN" in os.environ

# How long any wait lasts before it counts as a hang. It is long, since the machine may be busy.
HANG_SECONDS = 300

# Open MPI otherwise idles for a second or two whenever it ends a job by force.
NO_GRACE = {"OMPI_MCA_odls_base_sigkill_timeout": "0", "PRTE_MCA_odls_base_sigkill_timeout": "0"}

# Suites run side by side, and launchers that start together race for a shared session folder.
_SESSIONS = tempfile.TemporaryDirectory()
os.environ["TMPDIR"] = _SESSIONS.name

# In a virtual machine, listing the PCI devices takes half of a short job's time.
os.environ["HWLOC_COMPONENTS"] = "-pci,-linux:pci,-linux:io"
os.environ["HWLOC_PLUGINS_PATH"] = ""


@functools.cache
def mpi_family():
    """One of openmpi4, openmpi5 and mpich."""
    banner = subprocess.run([MPIEXEC, "--version"], capture_output=True, text=True, check=True)
    if "HYDRA" in banner.stdout:
        return "mpich"
    return "openmpi4" if " 4." in banner.stdout else "openmpi5"


def environment(**extra):
    """Lets Open MPI run as root, and has idle ranks yield, since they outnumber the cores."""
    return {
        **os.environ,
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_mpi_yield_when_idle": "1",
        "MPIR_CVAR_CH4_PROGRESS_THROTTLE": "1",
        "MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT": "30",
        "OMPI_MCA_pml": "ob1",  # Probing for fast networks takes most of a short job's time.
        "OMPI_MCA_reachable": "^netlink",  # It complains of a host's routes to itself.
        "HWLOC_LIBXML": "0",  # libxml2 divides by zero, which a program with traps dies of.
        **extra,
    }


def tcp_flags():
    """Launcher flags that send everything over TCP on loopback."""
    if mpi_family() == "mpich":
        return ["-genv", "MPIR_CVAR_NOLOCAL", "1", "-genv", "UCX_TLS", "tcp,self",
                "-genv", "UCX_NET_DEVICES", "lo"]  # fmt: skip
    return ["--mca", "btl", "tcp,self", "--mca", "btl_tcp_if_include", "lo"]


def command(*programs, flags=()):
    """The launch line for programs given as (ranks, name, argument, ...)."""
    # On Debian 13, --mca reaches only the first program.
    settings = [
        "=".join(flags[at + 1 : at + 3]) for at, flag in enumerate(flags) if flag == "--mca"
    ]
    line = ["env", *(f"OMPI_MCA_{each}" for each in settings), MPIEXEC, *flags]
    starter = []
    if UNDER_ASAN:  # The launcher has faults of its own, so only the ranks are checked.
        line.insert(1, "--unset=LD_PRELOAD")
        starter = ["env", f"LD_PRELOAD={os.environ['LD_PRELOAD']}"]
    if mpi_family() != "mpich":
        line += ["--bind-to", "none"]
        if "--host" not in flags:  # Or Open MPI 5.0.7 starts each program on the first host.
            line += ["--oversubscribe"]
    for ranks, name, *arguments in programs:
        path = shutil.which(name, path=environment()["PATH"]) or name
        line += ["-n", str(ranks), *starter, str(path), *map(str, arguments), ":"]
    return line[:-1]


def aggregator(*arguments):
    return (1, "prodstream-aggregator", *arguments)


def run(*programs, flags=(), cwd=None, timeout=HANG_SECONDS, check=True, env=None):
    """Runs a job to its end, by default in a scratch folder. With `check` it must exit with 0."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen(
            command(*programs, flags=flags),
            cwd=cwd or scratch,
            env=environment(**NO_GRACE, **(env or {})),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        ) as launcher,
    ):
        try:
            stdout, stderr = launcher.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            launcher.terminate()  # Unlike a kill, this lets it end its ranks.
            try:
                stderr = launcher.communicate(timeout=10)[1]
            except subprocess.TimeoutExpired:
                launcher.kill()
                stderr = "and so did its launcher"
            raise AssertionError(f"the job hung:\n{stderr}") from None
    assert not check or launcher.returncode == 0, stderr
    return subprocess.CompletedProcess(launcher.args, launcher.returncode, stdout, stderr)


def events(log, name):
    """The entries of one kind in a --log-format json log."""
    entries = [json.loads(line) for line in log.splitlines() if line.startswith("{")]
    return [entry for entry in entries if entry["event"] == name]
