"""A real Neo4j for the tests."""

import itertools
import os
import secrets
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import neo4j
import pytest

import local_neo4j
from graphsvc_core.stores.neo4j.cypher import key_prefix, statement
from support import unavailable

# The tests' graphs come and go within seconds, and each change of their statistics would cost a new plan.
_SETTINGS = {"dbms.cypher.min_replan_interval": "1h"}


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [opened.getsockname()[1] for opened in sockets]
    for opened in sockets:
        opened.close()
    return ports


class Neo4j:
    """`local` is `None` for a server that someone else runs. The tests then touch only collections that they made."""

    def __init__(self, address, local=None):
        self.address = address
        self.local = local
        self.process = None
        self._run = f"test-{secrets.token_hex(4)}-"
        self._numbers = itertools.count()

    def new_collection(self):
        if self.process and self.process.poll() is not None:
            self.start()
        return f"{self._run}{next(self._numbers)}."

    def driver(self):
        auth = os.environ.get("NEO4J_USERNAME", "neo4j"), os.environ.get("NEO4J_PASSWORD", "")
        return neo4j.GraphDatabase.driver(self.address, auth=auth, notifications_min_severity="OFF")

    def execute(self, query, /, **parameters):
        with self.driver() as driver:
            return driver.execute_query(query, parameters, database_=os.environ.get("NEO4J_DATABASE", "neo4j"))

    def query(self, query, /, **parameters):
        return self.execute(query, **parameters).records

    def require_own(self):
        if not self.local:
            pytest.skip("this test restarts or alters the server, so it needs one of its own")

    def start(self, settings=None):
        command, environment = self.local.command({**_SETTINGS, **(settings or {})})
        # A server that lives for minutes starts in half the time without the optimising compiler.
        environment = {**environment, "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}
        log = self.local.data / "console.log"
        with log.open("w") as output:
            self.process = subprocess.Popen(command, env=environment, stdout=output, stderr=subprocess.STDOUT)
        deadline = time.monotonic() + 600  # Docker may have to pull the image
        while "Started." not in log.read_text():
            assert self.process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)

    def stop(self, kill=False):
        if self.process:
            # Killing Docker's client would leave the container running.
            self.process.kill() if kill and self.process.args[0] == "java" else self.process.terminate()
            self.process.wait()

    def remove_own_collections(self):
        for (name,) in self.query(
            "MATCH (c:GraphsvcCollection) WHERE c.name STARTS WITH $run RETURN c.name", run=self._run
        ):
            while self.query(statement("clear_some"), prefix=key_prefix(name))[0][0]:
                pass
        self.query("MATCH (c:GraphsvcCollection) WHERE c.name STARTS WITH $run DELETE c", run=self._run)


@contextmanager
def real_neo4j(folder, patch):
    if address := os.environ.get("GRAPHSVC_TEST_NEO4J"):
        yield (server := Neo4j(address))
        server.remove_own_collections()
        return
    if not (local_neo4j.has_java() or local_neo4j.has_docker()):
        unavailable("no Neo4j: start Docker, install Java and Maven, or set GRAPHSVC_TEST_NEO4J")
    local = local_neo4j.Server(secrets.token_hex(8) + ' "\\#é', *free_ports(2), folder)
    patch.setenv("NEO4J_PASSWORD", local.password)
    patch.delenv("NEO4J_USERNAME", raising=False)
    patch.delenv("NEO4J_DATABASE", raising=False)
    server = Neo4j(f"neo4j://127.0.0.1:{local.bolt_port}", local)
    try:
        server.start()
        yield server
    finally:
        server.stop()


class Relay:
    """A way to the real server that can be cut, which takes far less time than a restart."""

    def __init__(self, address):
        parts = urlsplit(address)
        self._server = parts.hostname, parts.port or 7687
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._open, self._silent = [], set()
        self._is_cut = False
        self.address = f"bolt://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self._is_cut = True
        while self._open:
            with suppress(OSError), self._open.pop() as opened:
                opened.shutdown(socket.SHUT_RDWR)

    def fall_silent(self):
        """The connections that are open now stay open, and carry nothing more."""
        self._silent = set(self._open)

    def mend(self):
        self._is_cut = False

    def _accept(self):
        with suppress(OSError):
            while client := self._listener.accept()[0]:
                if self._is_cut:
                    client.close()
                    continue
                self._open += (ends := [client, socket.create_connection(self._server)])
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=self._carry, args=pair, daemon=True).start()

    def _carry(self, source, target):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                target.sendall(b"" if source in self._silent else data)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.cut()
        self._listener.close()
