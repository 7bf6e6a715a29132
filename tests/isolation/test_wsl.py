import re
import subprocess

import pytest

from launch import aggregator, run
from pushing import driver

PRIVATE_MOUNTS = ("unshare", "--mount")
# A /dev of the worker's own, with links to the real files but for any GPU's.
AS_ON_WSL = """mkdir real && mount --rbind /dev real && mount -t tmpfs dev /dev &&
ln -s "$PWD"/real/* /dev && rm -f /dev/nvidia* /dev/dxg && touch /dev/dxg && exec "$@"
"""


def test_the_gpu_of_wsl2_is_counted():
    if subprocess.run([*PRIVATE_MOUNTS, "true"], capture_output=True).returncode != 0:
        pytest.skip("a mount namespace takes privilege")
    ranks, *line = driver(0, [1])
    worker = (ranks, *PRIVATE_MOUNTS, "sh", "-c", AS_ON_WSL, "-", *line)
    assert re.search(r": [1-9]\d* GPUs", run(worker, aggregator("--check")).stdout)
