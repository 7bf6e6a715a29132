"""A cluster of network namespaces: a login node with a bridge, and three hosts on slow links."""

import contextlib
import os
import subprocess

import pytest

import launch
from running import Running

LOGIN, *HOSTS = (f"10.77.0.{number}" for number in range(1, 5))

# Stands in for ssh. A host name of its own keeps MPI from using shared memory.
AGENT = """#!/bin/sh
while [ "${{1#-}}" != "$1" ]; do shift; done
host=$1
shift
exec ip netns exec "{prefix}$host" unshare --uts sh -c "hostname node${{host##*.}}; $*"
"""


class Cluster:
    link_bytes_a_second = 10_000_000

    def __init__(self, folder):
        self.prefix = f"prodstream-{os.getpid()}-"
        self.agent = folder / "agent"
        self.agent.write_text(AGENT.format(prefix=self.prefix))
        self.agent.chmod(0o755)

    def inside(self, host):
        return ["ip", "netns", "exec", self.prefix + host]

    def configure(self, host, *lines):
        for line in lines:
            subprocess.run([*self.inside(host), *line.split()], check=True)

    def connect(self):
        self.configure(LOGIN, "ip link add name eth0 type bridge")
        for port, host in enumerate(HOSTS):
            self.configure(
                LOGIN,
                f"ip link add name port{port} type veth peer name eth0 netns {self.prefix}{host}",
                f"ip link set port{port} master eth0 up",
            )
            limit = f"rate {self.link_bytes_a_second}bps burst 128k latency 50ms"
            self.configure(host, f"tc qdisc add dev eth0 root tbf {limit}")
        for host in (LOGIN, *HOSTS):
            address = f"ip address add {host}/24 dev eth0"
            self.configure(host, address, "ip link set eth0 up", "ip link set lo up")

    def start(self, *programs, cwd, slots=1):
        """Starts so many ranks on each host in turn."""
        hosts, agent = ",".join(f"{host}:{slots}" for host in HOSTS), str(self.agent)
        open_mpi = ["--host", hosts, "--mca", "btl", "tcp,self", "--mca", "pml", "ob1"]
        flags = {
            "openmpi4": [*open_mpi, "--mca", "plm_rsh_agent", agent],
            "openmpi5": [*open_mpi, "--prtemca", "plm_ssh_agent", agent],
            "mpich": ["-hosts", hosts, "-launcher", "rsh", "-launcher-exec", agent,
                      "-localhost", LOGIN, "-genv", "UCX_TLS", "tcp,self"],
        }[launch.mpi_family()]  # fmt: skip
        return Running(*programs, cwd=cwd, flags=flags, prefix=self.inside(LOGIN))


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    with contextlib.ExitStack() as cleanup:
        try:
            for name in (cluster.prefix + host for host in (LOGIN, *HOSTS)):
                subprocess.run(["ip", "netns", "add", name], check=True)
                cleanup.callback(subprocess.run, ["ip", "netns", "delete", name], check=True)
            cluster.configure(LOGIN, "true")  # In a chroot they can be made, but not entered.
        except (OSError, subprocess.CalledProcessError) as error:
            pytest.skip(f"network namespaces take iproute2 and privilege: {error}")
        cluster.connect()
        yield cluster
