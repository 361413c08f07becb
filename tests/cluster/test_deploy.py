"""The archive, unpacked where neither the checkout nor the build environment can be seen."""

import contextlib
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support.cluster import PATIENCE, ROOT, read_csv
from tests.support.manual import blocks, commands

GLIBC = re.compile(r"ld-linux.*|lib(c|m|dl|rt|pthread|resolv)\.so\.\d")
CREDIT = "cleave/share/cleave/credit"


def mount_namespace():
    """The command that makes one. Empty where that is not allowed, as in many containers."""
    for command in (["unshare", "--mount"], ["unshare", "--map-root-user", "--mount"]):
        trial = [*command, "mount", "-t", "tmpfs", "none", ROOT]
        if subprocess.run(trial, capture_output=True).returncode == 0:
            return command
    return []


def isolated(script, folder, path):
    """Runs a script with the checkout, the environment and all fonts hidden, where they can be.

    Elsewhere, the test of what is loaded still shows that nothing comes from those.
    """
    namespace = mount_namespace()
    configured = (ROOT / "build" / ".configured").read_text()
    hidden = [configured.removeprefix(f"{ROOT} ").strip(), ROOT, "/usr/share/fonts"]
    hide = "".join(
        f"mount -t tmpfs none {shlex.quote(str(place))}\n"
        for place in hidden
        if namespace and Path(place).exists()
    )
    output = folder / "stdout.txt"
    script = f"exec >{output.name}\n{hide}{script}"
    with subprocess.Popen(
        [*namespace, "bash", "-ec", script],
        cwd=folder,
        env={"PATH": f"{path}:{os.defpath}", "HOME": str(folder)},
        start_new_session=True,
    ) as shell:
        try:
            assert shell.wait(PATIENCE) == 0
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    return output.read_text()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder in which the manual's commands have unpacked the archive and run the demo."""
    folder = tmp_path_factory.mktemp("deploy") / "a new site"
    subprocess.run([ROOT / "run", "package", folder / "cleave-linux-x86_64.tar.zst"], check=True)
    zstd = folder / "tools" / "zstd"
    zstd.parent.mkdir()
    zstd.symlink_to(shutil.which("zstd"))
    isolated(commands("Install"), folder, zstd.parent)
    yield folder
    shutil.rmtree(folder)


def test_the_demo_trains(site):
    alone, joint = re.findall(r"(?:alone|joint) +(0\.\d+)", (site / "stdout.txt").read_text())
    assert float(joint) > float(alone) + 0.08


def test_two_organisations_get_from_nothing_to_scores(site, cluster):
    shutil.copytree(site / CREDIT, cluster.folder, dirs_exist_ok=True)
    *steps, _stop = blocks("docs/getting-started/tutorial.md", "sh")
    script = "".join(steps).replace("127.0.0.1:7443", cluster.reserve_address())
    script += 'cleave -C bureau health\nfor id in $(jobs -p); do kill "$id"; wait "$id"; done'
    isolated(script, cluster.folder, site / "cleave" / "bin")
    assert sum(row["status"] == "ok" for row in read_csv(cluster.folder / "scores.csv")) == 3800


def test_a_picture_has_its_font_and_needs_only_glibc_of_the_machine(site, tmp_path):
    job = site / CREDIT / "job.yaml"
    (tmp_path / "cleave").symlink_to(site / "cleave" / "bin" / "cleave")
    graph = f"cleave graph {shlex.quote(str(job))} -o job.png"
    fonts = isolated(f"FC_DEBUG=1 LD_DEBUG=libs LD_DEBUG_OUTPUT=ld {graph}", tmp_path, tmp_path)
    assert (tmp_path / "job.png").read_bytes().startswith(b"\x89PNG")
    assert "DejaVuSans.ttf" in fonts
    logs = [log.read_text() for log in tmp_path.glob("ld.*")]
    [log] = [log for log in logs if "libgvplugin_pango" in log]
    program = log[log.index("libexec") :]
    loaded = map(Path, re.findall(r"calling init: (.+)", program))
    foreign = [file for file in loaded if not file.is_relative_to(site)]
    assert foreign
    assert [file for file in foreign if not GLIBC.fullmatch(file.name)] == []


@pytest.mark.parametrize("instructions", ["SSE4_2", "AVX2"])
def test_older_processors_have_their_kernels(site, tmp_path, instructions):
    shutil.copytree(site / CREDIT, tmp_path, dirs_exist_ok=True)
    job = tmp_path / "job.yaml"
    job.write_text(job.read_text().replace("epochs: 15", "epochs: 2"))
    script = f"MKL_ENABLE_INSTRUCTIONS={instructions} cleave --json simulate job.yaml --out out"
    script += " --data bank=bank.csv --data bureau=bureau.csv"
    result = json.loads(isolated(script, tmp_path, site / "cleave" / "bin"))
    assert result["validation"]["auc"] > 0.7


def test_the_archive_holds_nothing_to_build_with(site):
    prefix = site / "cleave"
    assert {str(path.relative_to(prefix)) for path in prefix.glob("*/*")} == {
        "bin/cleave",
        "bin/cleaved",
        "libexec/cleave",
        "libexec/cleave-full",
        "libexec/cleave-worker",
        "libexec/cleaved",
        "libexec/hydra_pmi_proxy",
        "libexec/mpiexec.gforker",
        "libexec/mpiexec.hydra",
        "lib/cleave",
        "share/cleave",
    }
    others = [file for file in prefix.glob("lib/cleave/*") if ".so" not in file.suffixes]
    assert [file.name for file in others] == ["graphviz"]
    assert "libtorch" in (prefix / "share/cleave/licenses/packages.txt").read_text()


@pytest.mark.parametrize("args", [["install"], ["install", "--help"], ["package", "a", "b"]])
def test_bad_usage_builds_nothing(args, tmp_path):
    result = subprocess.run([ROOT / "run", *args], capture_output=True, text=True, cwd=tmp_path)
    assert (result.returncode, result.stderr[:6]) == (2, "Usage:")
    assert list(tmp_path.iterdir()) == []
