import re
import subprocess
from pathlib import Path

import pytest

import launch

SCRIPT = launch.ROOT / "deploy" / "openmpi" / "launch"

# In place of ssh: each host is this machine under another name.
AGENT = """#!/bin/sh
while [ "${1#-}" != "$1" ]; do shift; done
host=$1
shift
exec unshare --uts sh -c "hostname $host; $*"
"""
# A network of its own. Open MPI 5's daemons need an address that is not on loopback.
PRIVATE = """ip link set lo up && ip link add own type veth && ip link set own up &&
ip address add 10.0.0.1/24 dev own && exec "$@"
"""


def test_workers_are_bound_and_the_aggregator_has_its_whole_node(tmp_path):
    if launch.mpi_family() == "mpich":
        pytest.skip("it is for Open MPI")
    if subprocess.run(["unshare", "--net", "--uts", "true"]).returncode != 0:
        pytest.skip("it needs the privilege to make namespaces")
    agent = tmp_path / "agent"
    agent.write_text(AGENT)
    agent.chmod(0o755)
    hostfile = tmp_path / "hostfile"
    hostfile.write_text("# Three nodes\ncpu01 slots=1\n\ncpu02  slots=1 # spare\ngpu01 slots=1")
    env = launch.environment(
        OMPI_MCA_plm_rsh_agent=str(agent),
        PRTE_MCA_plm_ssh_agent=str(agent),
        OMPI_MCA_btl="tcp,self",
    )
    env.pop("PMIX_MCA_pmdl", None)  # The script has to set it where it is needed.
    env["PATH"] = f"{Path(launch.MPIEXEC).parent}:{env['PATH']}"
    job = subprocess.run(
        ["unshare", "--net", "sh", "-c", PRIVATE, "-", "timeout", "300", SCRIPT, hostfile,
         launch.BIN / "prodstream-worker", "synthetic", ":", "--check"],
        env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True,
    )  # fmt: skip
    assert job.returncode == 0, job.stderr
    assert re.search(r"node cpu02: .*workers: rank 1\n", job.stdout)
    assert re.search(r"node gpu01: .*workers: none; aggregator: rank 2\n", job.stdout)
    assert re.search(r"[Rr]ank 1 bound to .*\[core[ :]", job.stderr)
    everywhere = subprocess.check_output(["taskset", "--cpu-list", "0-1023", "nproc"], env={})
    assert f"aggregator's cores: {int(everywhere)}\n" in job.stdout


def test_a_host_without_slots_is_refused(tmp_path):
    (tmp_path / "hostfile").write_text("cpu01\ngpu01 slots=1\n")
    line = [SCRIPT, tmp_path / "hostfile", "prodstream-worker"]
    job = subprocess.run(line, env=launch.environment(), capture_output=True, text=True)
    assert job.returncode == 2
    assert "'cpu01' needs slots=N" in job.stderr
