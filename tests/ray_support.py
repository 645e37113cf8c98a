"""A real Ray cluster on the loopback address: a head with no CPUs, and two worker nodes."""

import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

ENVIRONMENT = {
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "none",  # else a head reports, once, that its reports are off
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1",
}
_QUICK_TO_NOTICE_A_DEATH = '{"health_check_period_ms": 1000, "health_check_initial_delay_ms": 0}'
_START_SECONDS = 120
HOST = "127.0.0.2"  # Ray would swap 127.0.0.1 for the machine's outside address


class RayCluster:
    def __init__(self):
        with socket.create_server((HOST, 0)) as unused:
            self._port = unused.getsockname()[1]
        self.address = f"{HOST}:{self._port}"
        self._folder = tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True)  # short, for its sockets
        self._nodes = []

    def __enter__(self):
        home = Path(self._folder.name)
        # Without this file a head asks cloud metadata addresses where it runs, even with its usage reports off.
        (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        try:
            head = ["--head", f"--port={self._port}", f"--temp-dir={home}", "--include-dashboard=false"]
            self._start(*head, f"--system-config={_QUICK_TO_NOTICE_A_DEATH}", "--num-cpus=0", HOME=str(home))
            for _ in range(2):
                self._start(f"--address={self.address}", "--num-cpus=1")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        while self._nodes:
            self.kill_last_node()
        self._folder.cleanup()

    def kill_last_node(self):
        node = self._nodes.pop()
        with suppress(ProcessLookupError):
            os.killpg(node.pid, signal.SIGKILL)
        node.wait()

    def _start(self, *arguments, **environment):
        log = Path(self._folder.name, f"node-{len(self._nodes)}.log")
        command = [Path(sys.executable).with_name("ray"), "start", "--block", "--disable-usage-stats", *arguments]
        command += [f"--node-ip-address={HOST}", "--object-store-memory=200000000", "--dashboard-agent-listen-port=0"]
        command += ["--min-worker-port=0", "--max-worker-port=0"]
        with log.open("w") as output:
            environment = {**os.environ, **ENVIRONMENT, "PYTHONUNBUFFERED": "1", **environment}
            node = subprocess.Popen(command, stdout=output, stderr=output, env=environment, start_new_session=True)
        self._nodes.append(node)
        deadline = time.monotonic() + _START_SECONDS
        while "Ray runtime started" not in log.read_text():
            assert node.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
