"""Podman with a store and a network namespace of its own, so that the machine's stay untouched."""

import os
import subprocess
from pathlib import Path

from tests.support.cluster import ROOT, eventually

BASE = "localhost/base"
ONE_HOUR = 3600

SETTINGS = """
[containers]
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
exit_command_delay = 10
tmp_dir = "{folder}/tmp"
[network]
network_backend = "netavark"
network_config_dir = "{folder}/networks"
"""
STORAGE = """
[storage]
driver = "overlay"
graphroot = "{folder}/store"
runroot = "{folder}/run"
"""


def run(*command, code=0, **options):
    """Runs a program, checks its exit code unless that is None, and returns its result."""
    command = list(map(str, command))
    result = subprocess.run(command, capture_output=True, text=True, timeout=ONE_HOUR, **options)
    assert code in (None, result.returncode), f"{command}:\n{result.stdout}\n{result.stderr}"
    return result


def debian(scratch, *packages):
    """A tar file of Debian's smallest system and those packages, which is made once."""
    file = Path(os.environ["CLEAVE_CACHE"]) / f"{'-'.join(['bookworm', *packages])}.tar"
    if not file.exists():
        include = [f"--include={','.join(packages)}"] if packages else []
        run("debootstrap", "--variant=minbase", *include, "bookworm", scratch)
        part = file.with_suffix(".part")
        run("tar", "-C", scratch, "--exclude=./var/cache/apt", "-cf", part, ".")
        part.rename(file)
    return file


class Engine:
    def __init__(self, folder):
        self.folder = folder
        self.socket = folder / "socket"
        address = f"unix://{self.socket}"
        self.local = dict(os.environ)
        for name, text in ("CONTAINERS_CONF", SETTINGS), ("CONTAINERS_STORAGE_CONF", STORAGE):
            (folder / name).write_text(text.format(folder=folder))
            self.local[name] = str(folder / name)
        # For clients of the service.
        self.env = self.local | {"CONTAINER_HOST": address, "DOCKER_HOST": address}

    def __enter__(self):
        run("podman", "import", debian(self.folder / "debian"), BASE, env=self.local)
        serve = 'ip link set lo up && exec podman system service --time 0 "$0"'
        command = ["unshare", "--net", "sh", "-c", serve, self.env["DOCKER_HOST"]]
        self.service = subprocess.Popen(command, env=self.local)
        eventually(lambda: self.socket.exists() or self.service.poll() is not None)
        return self

    def __exit__(self, *error):
        try:
            self.podman("rm", "--all", "--force", "--time", "0")
            self.podman("rmi", "--all", "--force")
        finally:
            self.service.terminate()
            self.service.wait()
            run("umount", self.folder / "store" / "overlay", code=None)

    def podman(self, *args, **options):
        return run("podman", *args, env=self.env, **options)

    def build(self, *args, context=ROOT):
        """Builds outside the service's namespace, where conda-forge can be reached."""
        options = ["--format=docker", "--network=host", "--pull=never", *args]
        run("podman", "build", *options, ".", env=self.local, cwd=context)

    def on_host(self, *command, **options):
        """Runs a program in the service's namespace, where the containers can be reached."""
        return run("nsenter", "--net", "--target", self.service.pid, *command, **options)

    def is_healthy(self, container):
        return self.podman("healthcheck", "run", container, code=None).returncode == 0

    def inspect(self, name, field):
        return self.podman("inspect", "--format", "{{" + field + "}}", name).stdout.strip()
