"""The release's wheel drives the new daemon."""

import json
import os
import sys
import zipfile
from pathlib import Path

from tests.support.cluster import PATIENCE, write_job
from tests.support.loans import endless_job, loan_job
from tests.upgrade.builds import NEW, OLD, RELEASE, run
from tests.upgrade.federation import running_copy
from tests.upgrade.results import kept


def test_the_released_wheel_gets_the_same_from_both_builds(original, tmp_path):
    [wheel] = (RELEASE / "wheel").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "package")
    address = original.reserve_address()
    original.parties[0].configure(scoring=address)
    jobs = [write_job(tmp_path, loan_job()), write_job(tmp_path, endless_job(), "endless.json")]

    def use(build):
        folder = tmp_path / build.name
        with running_copy(original, folder, [build] * 3) as (bank, _, _):
            bank.run("application", "website", "--out", folder / "keys")
            command = [sys.executable, "-P", Path(__file__).with_name("wheel_user.py")]
            command += [bank.folder, build.programs / "cleave", *jobs, address]
            env = os.environ | {"PYTHONPATH": str(tmp_path / "package")}
            return json.loads(run(*command, env=env, timeout=2 * PATIENCE))

    old = use(OLD)
    assert Path(old["package"]).is_relative_to(tmp_path)
    assert all(old["failures"])
    assert kept(old, use(NEW)) == old
