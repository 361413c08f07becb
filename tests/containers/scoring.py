"""An application that scores one person at a container."""

import json
import os
import sys

from tests.support.cluster import ROOT, eventually

MODEL = "credit@production"
PERSON = "0000085"

GRPC = f"""
import sys, cleave
with cleave.Application(sys.argv[1], sys.argv[2]) as bank:
    print(bank.score("{MODEL}", ["{PERSON}"]).to_json(orient="records", double_precision=15))
"""


class Application:
    """`owner` runs a shell script in the folder above the leader's."""

    def __init__(self, engine, owner, folder):
        self.engine = engine
        self.keys = folder
        self.token = owner("cleave -C party application by-token --token").strip()
        owner("cleave -C party application by-key --out keys")
        for name in "key.pem", "certificate.pem", "server.pem":
            (folder / name).write_text(owner(f"cat keys/{name} && rm keys/{name}"))

    def curl(self, address, path, *options):
        tls = ["--cacert", self.keys / "server.pem", "--connect-to", f"cleave:443:{address}"]
        quiet = ["--silent", "--show-error", "--noproxy", "*", "--max-time", "30"]
        url = f"https://cleave{path}"
        return self.engine.on_host("curl", *tls, *quiet, *options, url, code=None)

    def over_http(self, address):
        """The score, once there is one."""
        body = json.dumps({"model": MODEL, "ids": [PERSON]})
        options = ["--header", f"Authorization: Bearer {self.token}", "--data", body]
        return await_score(lambda: self.curl(address, "/v1/score", *options))

    def over_grpc(self, address):
        env = os.environ | {"PYTHONPATH": str(ROOT / "build" / "python")}
        command = [sys.executable, "-c", GRPC, address, self.keys]
        return await_score(lambda: self.engine.on_host(*command, env=env, code=None))


def await_score(ask):
    results = []

    def row():
        results.append(ask())
        answer = json.loads(results[-1].stdout or "{}")
        rows = answer if isinstance(answer, list) else answer.get("rows", [])
        return rows and rows[0]["status"] == "ok" and rows[0]

    return eventually(row, lambda: results[-1].stdout + results[-1].stderr)["score"]
