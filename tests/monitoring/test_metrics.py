import contextlib
import http.client
import json
import re
import shutil
import socket
import struct
import subprocess
import urllib.parse

import pytest

import launch

JSON = ("--log-format", "json")
needs_prometheus = pytest.mark.skipif(
    not (shutil.which("prometheus") and shutil.which("promtool")), reason="no Prometheus"
)


def get(port, path="/metrics", address="127.0.0.1"):
    with contextlib.closing(
        http.client.HTTPConnection(address, port, timeout=launch.HANG_SECONDS)
    ) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def test_the_page_holds_the_documented_metrics(paused_job, documented):
    job = paused_job(*JSON, "--metrics", 0)
    port = job.event("metrics")["port"]
    status, page = get(port)
    assert status == 200
    lines = [line for line in page.splitlines() if not line.startswith("#")]
    labels = {re.match(r"\w+", line)[0]: set(re.findall(r'(\w+)="', line)) for line in lines}
    assert labels == documented("Metrics")
    assert set(lines) >= {
        "prodstream_workers 1",
        'prodstream_states{stream="scan"} 1000',
        'prodstream_factors_per_state{stream="scan"} 2',
        'prodstream_states_done_total{stream="scan"} 500',
    }
    assert sum(int(line[-1]) for line in lines if line.startswith("prodstream_limit")) == 1
    assert get(port, "/")[0] == 404
    job.finish()


def test_metrics_are_off_by_default(paused_job):
    job = paused_job(*JSON)
    job.finish()
    assert launch.events(job.log(), "metrics") == []


@pytest.mark.parametrize(
    ("prefix", "served", "refused"),
    [("", "127.0.0.1", "127.0.0.2"), ("127.0.0.2:", "127.0.0.2", "127.0.0.1")],
)
def test_it_listens_on_one_address_only(paused_job, prefix, served, refused):
    port = free_port()
    job = paused_job(*JSON, "--metrics", f"{prefix}{port}")
    assert job.event("metrics")["address"] == served
    assert get(port, address=served)[0] == 200
    with pytest.raises(ConnectionRefusedError):
        get(port, address=refused)
    job.finish()


@pytest.mark.parametrize(
    ("where", "cause"),
    [("{taken}", "already in use"), ("65536", "up to 65535"), ("127.0.0.1", "[ADDRESS:]PORT")],
)
def test_a_bad_address_fails_before_any_computing(where, cause):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        option = where.format(taken=taken.getsockname()[1])
        job = launch.run(
            (1, "prodstream-worker", "synthetic"),
            launch.aggregator(*JSON, "--metrics", option),
            check=False,
        )
    assert job.returncode == 1
    assert cause in launch.events(job.stderr, "failure")[0]["message"]
    assert launch.events(job.stderr, "open") == []


def test_slow_and_broken_clients_hold_up_neither_a_scrape_nor_the_run(paused_job):
    job = paused_job(*JSON, "--metrics", 0)
    port = job.event("metrics")["port"]
    whole = b"GET /metrics HTTP/1.1\r\n\r\n"
    requests = [b"", whole[:10], whole, b"\xff\x00" * 99, b"GET /" + b"a" * 30_000,
                b"POST /metrics HTTP/1.1\r\nContent-Length: 999999999\r\n\r\n"]  # fmt: skip
    with contextlib.ExitStack() as held:
        for request in requests * 12:  # None of them reads an answer.
            held.enter_context(socket.create_connection(("127.0.0.1", port))).sendall(request)
        with socket.create_connection(("127.0.0.1", port)) as resetting:
            resetting.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            resetting.sendall(whole)
        assert get(port)[0] == 200
        job.finish()
    assert job.event("close")["states_done"] == 1000


@needs_prometheus
def test_prometheus_scrapes_a_stream_with_an_odd_name(paused_job, odd_name, wait_for, tmp_path):
    job = paused_job(*JSON, "--metrics", 0, name=odd_name[0])
    port = job.event("metrics")["port"]
    subprocess.run(["promtool", "check", "metrics"], input=get(port)[1].encode(), check=True)

    scrape = {"job_name": "prodstream", "static_configs": [{"targets": [f"127.0.0.1:{port}"]}]}
    config = tmp_path / "prometheus.yml"
    config.write_text(json.dumps({"global": {"scrape_interval": "1s"}, "scrape_configs": [scrape]}))
    own_port = free_port()

    def query():
        words = urllib.parse.urlencode({"query": "prodstream_states_done_total"})
        with contextlib.suppress(ConnectionError):
            status, answer = get(own_port, f"/api/v1/query?{words}")
            return status == 200 and json.loads(answer)["data"]["result"]

    with subprocess.Popen(
        ["prometheus", f"--config.file={config}", f"--storage.tsdb.path={tmp_path / 'data'}",
         f"--web.listen-address=127.0.0.1:{own_port}"]
    ) as prometheus:  # fmt: skip
        try:
            (series,) = wait_for(query)
        finally:
            prometheus.terminate()
    assert (series["metric"]["stream"], series["value"][1]) == (odd_name[1], "500")
    job.finish()
