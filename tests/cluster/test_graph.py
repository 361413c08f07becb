"""`cleave graph` and `cleave check`."""

import json
import re
from xml.etree import ElementTree

import pytest

from tests.support.cluster import cleave, write_job
from tests.support.loans import loan_job, loan_tables


@pytest.fixture
def draw(tmp_path):
    """The text in a job's picture."""

    def texts(job, *args):
        cleave("graph", write_job(tmp_path, job), *args, "-o", tmp_path / "job.svg")
        picture = ElementTree.parse(tmp_path / "job.svg")
        assert {element.tag.split("}")[1] for element in picture.iter()} <= {
            "svg",
            "g",
            "title",
            "path",
            "polygon",
            "text",
        }
        return [element.text for element in picture.findall(".//{*}text")]

    return texts


def test_a_picture_has_parties_shapes_parameters_and_what_is_sent(draw, tmp_path):
    data = [f"--data={party}={file}" for party, file in loan_tables(tmp_path).items()]
    texts = draw(loan_job(), *data)
    assert {
        "bank",
        "bureau",
        "[N, 4]",
        "bottom.0: 40 parameters",
        "gradients",
        "BCEWithLogitsLoss",
    } <= set(texts)
    assert texts.count("1,024 bytes a batch of 32") == 2
    assert draw(loan_job(), "--input=bank=1", "--input=bureau=4:float32") == texts

    scoring = draw(loan_job(), *data, "--mode=eval", "--hide-shapes")
    assert {"off in eval mode", "32 bytes a row", "scores"} <= set(scoring)
    assert not {"gradients", "[N, 4]"} & set(scoring)
    assert {"linear", "batch_norm", "tensor"} <= set(
        draw(loan_job(), *data, "--show-functions", "--show-tensors")
    )
    assert {"[N, ?]", "bottom.0: ? parameters"} <= set(draw(loan_job(), "--show-functions"))


def test_the_files_ending_chooses_the_format(tmp_path):
    job = write_job(tmp_path, loan_job())
    cleave("graph", job, "-o", tmp_path / "job.PNG")
    assert (tmp_path / "job.PNG").read_bytes().startswith(b"\x89PNG")
    cleave("graph", job, "--direction", "lr", "-o", tmp_path / "job.dot")
    assert "rankdir=LR" in (tmp_path / "job.dot").read_text()
    assert ".svg, .png or .dot" in cleave("graph", job, "-o", tmp_path / "job.pdf", code=2).stderr


@pytest.mark.parametrize(
    "name",
    ['</B><IMG SRC="x"/>', '"]; a -> b [label="', "\\N\\G\\l\\", "&amp; &#65; ]]>", "贷款 é"],
)
def test_any_name_stays_text(draw, name):
    job = loan_job() | {"name": name}
    job["parties"][0]["label"] = name
    job["top"] = [{"layer": "Parallel", "branches": {name: job["top"]}}]
    texts = draw(job)
    assert {name, f"against {name}", f"top.0.branches.{name}.1: 17 parameters"} <= set(texts)


def test_check_prints_the_same_as_a_table(tmp_path):
    job = write_job(tmp_path, loan_job())
    result = cleave("check", job, "--input", "bureau=4")
    assert re.search(r"^0 +Linear +\[N, 8\] +40$", result.stdout, re.MULTILINE)
    assert re.search(
        r"^bureau +bank +activations +\[N, 8\] +1,024 bytes a batch of 32$",
        result.stdout,
        re.MULTILINE,
    )
    assert "--data bank=FILE" in result.stderr
    listed = json.loads(cleave("--json", "check", job, "--input", "bureau=4").stdout)
    assert [network["parameters"] for network in listed["networks"]] == [None, 56, 17]
    assert [crossing["bytes_per_batch"] for crossing in listed["crossings"]] == [1024, 1024]
    assert "sizes of one row" in cleave("check", job, "--input", "bank=wide", code=2).stderr
    assert "Add {layer: Flatten}" in cleave("check", job, "--input", "bank=8x3", code=2).stderr


def test_check_asks_the_real_peers_and_records_nothing(cluster):
    tables = loan_tables(cluster.folder)
    bank, bureau = cluster.bank_and_bureau(tables, grant=False)
    job = write_job(cluster.folder, loan_job())
    assert "grant bank histories" in bank.run("check", job, code=1).stderr
    bureau.run("grant", "bank", "histories")
    data = [f"--data={party}={file}" for party, file in tables.items()]
    assert bank.run("check", job).stdout == cleave("check", job, *data).stdout

    wrong = loan_job()
    wrong["parties"][1]["columns"] = ["Dept"]
    assert (
        'Did you mean "Debt"' in bank.run("check", write_job(cluster.folder, wrong), code=2).stderr
    )
    assert bank.json("jobs") == bureau.json("jobs") == []
