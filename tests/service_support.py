"""A real `graphsvc serve` for the tests."""

import json
import os
import subprocess
import tempfile
import time

import httpx2

from support import COMMAND


class Served:
    """Keyword arguments become GRAPHSVC_* variables."""

    def __init__(self, store, *options, **settings):
        variables = {
            f"GRAPHSVC_{name.upper()}": str(value) for name, value in {"extractor": "names", **settings}.items()
        }
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [*COMMAND, "serve", "--store", store, "--port", "0", "--json", *options],
            env=os.environ | variables,
            stdout=subprocess.PIPE,
            stderr=self._log,
        )
        started = json.loads(self.process.stdout.readline())
        assert "url" in started, started
        self.url, self.link, self.key_file = started["url"], started["link"], started["key_file"]
        self.key = self.link.partition("#key=")[2]
        self.http = httpx2.Client(base_url=self.url, timeout=60, headers=bearer(self.key) if self.key else {})
        assert self.http.get("/healthz").status_code == 200

    def log(self):
        return os.pread(self._log.fileno(), 1 << 26, 0).decode()

    def search(self, question, **body):
        response = self.http.post("/v1/search", json={"question": question, **body})
        assert response.status_code == 200, response.text
        return [hit["document_id"] for hit in response.json()["results"]]

    def submit(self, documents, **body):
        response = self.http.post("/v1/documents", json={"documents": documents, **body})
        assert response.status_code == 202, response.text
        return response.json()["id"]

    def job(self, id):
        return self.http.get(f"/v1/jobs/{id}").json()

    def ended(self, id):
        until(lambda: self.job(id)["status"] in ("done", "failed"))
        return self.job(id)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.http.close()
        self.process.terminate()
        self.process.communicate(timeout=60)
        self._log.close()


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def bearer(key):
    return {"Authorization": f"Bearer {key}"}
