"""Runs a real Neo4j on loopback, in the foreground: through Docker where an engine runs, else from Maven's artifacts.

Reads NEO4J_PASSWORD, NEO4J_BOLT_PORT, NEO4J_HTTP_PORT and NEO4J_DATA. Neo4j is GPL software: it is downloaded and run
as a process of its own, and is no part of graphsvc. This file needs only the standard library.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

VERSION = "5.26.30"
BROWSER = "org.neo4j.client:neo4j-browser:5.15.0"

_POM = f"""<project><modelVersion>4.0.0</modelVersion>
<groupId>graphsvc</groupId><artifactId>local-neo4j</artifactId><version>1</version>
<dependencies><dependency>
<groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{VERSION}</version>
</dependency></dependencies></project>"""
_OPENS = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in ("java.nio", "java.io", "sun.nio.ch")]
# Browser asks other hosts for analytics scripts and fonts, whatever `client.allow_telemetry` says.
BROWSER_POLICY = (
    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; font-src 'self' data:; "
    "connect-src 'self' ws://127.0.0.1:* ws://localhost:*; base-uri 'none'; object-src 'none'; frame-ancestors 'none'"
)
# Without these, the server and Browser report their use to Neo4j, Inc.
_QUIET = {
    "dbms.usage_report.enabled": "false",
    "client.allow_telemetry": "false",
    "dbms.security.http_static_content_security_policy_header": BROWSER_POLICY,
}


class SetupError(Exception):
    pass


@dataclass(frozen=True)
class Server:
    password: str
    bolt_port: int
    http_port: int
    data: Path

    def command(self, settings: dict[str, str] | None = None) -> tuple[list[str], dict[str, str]]:
        """Prepares the server, and returns the command and the environment that run it."""
        if len(self.password) < 8:
            raise SetupError("Set NEO4J_PASSWORD to a password of at least 8 characters.")
        for port, variable in ((self.bolt_port, "NEO4J_BOLT_PORT"), (self.http_port, "NEO4J_HTTP_PORT")):
            try:
                socket.create_server(("127.0.0.1", port)).close()
            except (OSError, OverflowError):
                raise SetupError(f"Port {port} is in use or cannot be opened. Set {variable} to another.") from None
        self.data.mkdir(parents=True, exist_ok=True, mode=0o700)
        (self.data / ".gitignore").write_text("*\n")
        common = {**_QUIET, "server.bolt.advertised_address": f"127.0.0.1:{self.bolt_port}", **(settings or {})}
        # The image would take any other NEO4J_ variable for a setting, and the JVM has no use for the password.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("NEO4J_")}
        if has_docker():
            return self._in_docker(common), {**environment, "PASSWORD": self.password}
        if not has_java():
            raise SetupError("Neo4j needs either a running Docker engine, or Java 17 or 21 with Maven.")
        return self._on_java(common), environment

    def _in_docker(self, settings: dict[str, str]) -> list[str]:
        (self.data / "data").mkdir(exist_ok=True)
        return [
            *("docker", "run", "--rm", "--env=PASSWORD", "--entrypoint=sh", f"--user={os.getuid()}:{os.getgid()}"),
            *(f"--publish=127.0.0.1:{self.bolt_port}:7687", f"--publish=127.0.0.1:{self.http_port}:7474"),
            *(f"--env=NEO4J_{name.replace('_', '__').replace('.', '_')}={value}" for name, value in settings.items()),
            f"--volume={self.data.resolve() / 'data'}:/data",
            f"neo4j:{VERSION}-community",
            "-c",  # the image's NEO4J_AUTH cannot hold a slash
            'neo4j-admin dbms set-initial-password -- "$PASSWORD" '
            "&& exec tini -g -- /startup/docker-entrypoint.sh neo4j",
        ]

    def _on_java(self, settings: dict[str, str]) -> list[str]:
        home = self.data.resolve()
        (home / "conf").mkdir(exist_ok=True)
        settings = {
            "server.default_listen_address": "127.0.0.1",
            "server.bolt.listen_address": f"127.0.0.1:{self.bolt_port}",
            "server.http.listen_address": f"127.0.0.1:{self.http_port}",
            "server.http.advertised_address": f"127.0.0.1:{self.http_port}",
            "server.memory.pagecache.size": "512m",
            **settings,
        }
        (home / "conf" / "neo4j.conf").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        java = ["java", "-cp", str(_libraries() / "*"), *_OPENS]
        if not (home / "data" / "databases" / "system").exists():
            # An argument file keeps the password out of the list of processes.
            with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
                quoted = self.password.replace("\\", "\\\\").replace('"', '\\"')
                file.write(f'org.neo4j.cli.AdminTool dbms set-initial-password -- "{quoted}"')
                file.flush()
                places = {"NEO4J_HOME": str(home), "NEO4J_CONF": str(home / "conf")}
                if subprocess.run([*java, f"@{file.name}"], env=os.environ | places, capture_output=True).returncode:
                    raise SetupError("Neo4j's first password could not be set. Check that `java` is version 17 or 21.")
        entry = ["org.neo4j.server.CommunityEntryPoint", f"--home-dir={home}", f"--config-dir={home / 'conf'}"]
        return [*java, "-Xmx2g", *entry, "--console-mode"]


def has_docker() -> bool:
    try:
        return subprocess.run(["docker", "info"], capture_output=True, timeout=20).returncode == 0
    except (OSError, subprocess.TimeoutExpired):
        return False


def has_java() -> bool:
    return bool(shutil.which("java") and shutil.which("mvn"))


def _libraries() -> Path:
    """The folder of Neo4j's jars, which is fetched once and appears whole."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "graphsvc", f"neo4j-{VERSION}")
    if folder.is_dir():
        return folder
    print(f"Fetching Neo4j {VERSION} with Maven (once; a few minutes) ...", file=sys.stderr)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        Path(scratch, "pom.xml").write_text(_POM)

        def maven(*goal: str) -> subprocess.CompletedProcess[str]:
            command = ["mvn", "--batch-mode", "--quiet", *goal, "-DoutputDirectory=lib"]
            return subprocess.run(command, cwd=scratch, capture_output=True, text=True)

        if (server := maven("dependency:copy-dependencies", "-DincludeScope=runtime")).returncode:
            raise SetupError(f"Maven could not fetch Neo4j: {(server.stdout + server.stderr).strip()[:500]}")
        if maven("dependency:copy", f"-Dartifact={BROWSER}").returncode:
            print(f"Neo4j Browser could not be fetched. Delete {folder} to try again.", file=sys.stderr)
        if not folder.is_dir():
            Path(scratch, "lib").rename(folder)
    return folder


def main() -> None:
    try:
        ports = [
            int(os.environ.get(name) or port) for name, port in (("NEO4J_BOLT_PORT", 7687), ("NEO4J_HTTP_PORT", 7474))
        ]
    except ValueError:
        sys.exit("error: NEO4J_BOLT_PORT and NEO4J_HTTP_PORT must be numbers.")
    server = Server(
        os.environ.get("NEO4J_PASSWORD", ""), ports[0], ports[1], Path(os.environ.get("NEO4J_DATA") or "neo4j-data")
    )
    try:
        command, environment = server.command()
    except (SetupError, OSError) as error:
        sys.exit(f"error: {error}")
    print(
        f"Starting Neo4j with its data in {server.data}. Stop it with Ctrl-C. Once it says 'Started':\n"
        f"  store    neo4j://127.0.0.1:{server.bolt_port}\n"
        f"  Browser  http://127.0.0.1:{server.http_port}/browser/  (user neo4j)",
        file=sys.stderr,
        flush=True,
    )
    os.execvpe(command[0], command, environment)


if __name__ == "__main__":
    main()
