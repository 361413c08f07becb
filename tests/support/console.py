"""A real `cleave console`, and plain HTTP calls to it."""

import http.client
import json
import signal
import subprocess
from urllib.parse import urlsplit

from tests.support.cluster import BIN, PATIENCE


class Link:
    def __init__(self, link):
        self.link = link
        self.host = urlsplit(link).netloc
        self.token = link.rpartition("=")[2]

    def request(self, path, method="GET", body=None, **headers):
        """The response, with its text as `text`. In a header's name, _ stands for a dash."""
        connection = http.client.HTTPConnection(self.host, timeout=PATIENCE)
        try:
            named = {name.replace("_", "-"): value for name, value in headers.items()}
            connection.request(method, path, body, named)
            response = connection.getresponse()
            response.text = response.read().decode()
        finally:
            connection.close()
        return response

    def call(self, name, status=200, /, **arguments):
        """As the console's own pages call it."""
        response = self.request(
            f"/api/{name}", "POST", json.dumps(arguments), Authorization=f"Bearer {self.token}"
        )
        assert response.status == status, response.text
        return json.loads(response.text)


class Console(Link):
    def __init__(self, party, *options):
        command = [BIN / "cleave", "-C", party.folder, "console", *options]
        self.process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        )
        with self.process.stdout as output:
            link = output.readline().strip()
        assert link.startswith("http://127.0.0.1:"), f"it exited {self.process.wait()}"
        super().__init__(link)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stop()

    def stop(self):
        """Also checks that Ctrl-C ends it cleanly."""
        self.process.send_signal(signal.SIGINT)
        try:
            assert self.process.wait(PATIENCE) == 0
        finally:
            self.process.kill()
