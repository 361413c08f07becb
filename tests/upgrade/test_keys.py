"""Every key of a job file and of party.yaml that the release knew is still accepted.

An unknown key is an error, so a file that is accepted has none.
"""

import json
import re

import pytest

from tests.support.cluster import Cluster, cleave, write_job
from tests.support.loans import linear, loan_job
from tests.upgrade import jobs
from tests.upgrade.builds import NEW, OLD

both_builds = pytest.mark.parametrize("build", [OLD, NEW], ids=lambda build: build.name)

IGNORED_BY_OPTIMIZERS = {
    "foreach": None,
    "fused": None,
    "capturable": False,
    "differentiable": False,
    "config_type": "pytorch",
    "params": [],
}
LAYER = linear(4) | {
    "trainable": False,
    "initializer": {
        "weight": {"init_func": "xavier_uniform", "param": {"gain": 2}},
        "bias": {"init_func": "zeros"},
    },
    "inplace": False,
    "device": None,
    "dtype": None,
}


def job_with(bank=None, bureau=None, train=None, **keys):
    job = loan_job(**train or {}) | keys
    job["parties"][0] |= bank or {}
    job["parties"][1] |= bureau or {}
    return job


JOBS = {
    "a party's keys": job_with(
        bank={
            "exclude": ["Age"],
            "sample_weight": "Weight",
            "class_weight": {"bad": 3},
            "validation_dataset": "later",
            "protect": {"label_epsilon": 2, "gradient_noise": 1, "distance_correlation": 0.1},
        },
        bureau={
            "columns": ["A..C"],
            "types": {"A": "number", "B": "text", "C": "date"},
            "preprocess": "auto",
            "weights": "pretrained",
            "optimizer": {"optimizer": "SGD"},
            "protect": {"cut_clip": 2, "cut_noise": 1, "cut_delta": 1e-6},
        },
    ),
    "networks": job_with(
        bank={"class_weight": "balanced", "bottom": {"0-0": LAYER, "1-1": {"op": "Flatten"}}},
        bureau={"preprocess": "none", "shape": [4]},
        top=[{"module_name": "torch.nn", "item_name": "Linear", "kwargs": {"out_features": 1}}],
        loss={"loss_fn": "BCEWithLogitsLoss", "reduction": "sum"},
        threshold=0.3,
        optimizer={
            "optimizer": "Adam",
            "clip_grad_norm": 1,
            "clip_grad_value": 1,
            "schedule": [{"scheduler": "LinearLR", "interval": "step"}],
            **IGNORED_BY_OPTIMIZERS,
        },
    ),
    "training": job_with(
        train={
            "shuffle": False,
            "validation": 0.3,
            "stratify": False,
            "group_by": "Customer",
            "folds": 2,
            "compare": True,
            "early_stopping": {"metric": "auc", "patience": 2, "min_delta": 0.01},
            "precision": "bfloat16",
            "pipeline": "auto",
            "partner_lr_scale": 0.5,
            "wire": "int8",
            "party_dropout": 0.1,
            "selector_param": {
                "method": "relative",
                "selective_size": 100,
                "beta": 2,
                "min_prob": 0.1,
                "random_state": 1,
            },
        }
    ),
    "a split by time": job_with(
        train={"split_by": "Month", "early_stopping": "train_loss"}, merge={"kind": "mean"}
    ),
    "an interactive merge": job_with(
        merge={
            "kind": "interactive",
            "out_dim": 2,
            "activation": "none",
            "dropout": 0.1,
            "lr": 0.1,
            "bias": [True, False],
            "initializer": {"weight": {"init_func": "normal"}},
            "trainable": True,
            "encryption": "paillier",
            "key_bits": 3072,
        }
    ),
    "masks": jobs.masks(),
}
SETTINGS = {
    "threads": 1,
    "memory": "500MB",
    "jobs": 2,
    "retry": "90s",
    "checkpoint": "inf",
    "log": "json",
    "device": "cpu",
    "rehearsal": False,
    "limits": {
        "job_bytes": "2MiB",
        "job_depth": 20,
        "job_values": 1000,
        "parameters": 1000,
        "activations": 1000,
        "tensor_bytes": "1MB",
        "ids": 1000,
        "line_bytes": 1000,
        "streams": 8,
    },
    "protect": {
        "label_epsilon": 2,
        "gradient_noise": 1,
        "distance_correlation": 0.1,
        "cut_clip": 2,
        "cut_noise": 1,
        "cut_delta": 1e-6,
        "cut_epsilon": 10,
        "encryption": True,
    },
}


@both_builds
@pytest.mark.parametrize("name", JOBS)
def test_a_job_is_accepted_unless_it_has_an_unknown_key(build, name, tmp_path):
    job = JOBS[name]
    cleave("check", write_job(tmp_path, job), programs=build.programs)
    wrong = job | {"train": job["train"] | {"no_such_key": 1}}
    cleave("check", write_job(tmp_path, wrong), programs=build.programs, code=2)


@both_builds
def test_party_yaml_is_accepted_unless_it_has_an_unknown_key(build, tmp_path):
    with Cluster(tmp_path, build.programs) as cluster:
        party = cluster.partner("bureau")
        ports = {key: cluster.reserve_address() for key in ("scoring", "metrics")}
        party.configure(**SETTINGS, **ports)
        cluster.start(party)
        party.run("health")
        party.configure(no_such_key=1)
        party.run("grants", code=2)


def reference(build):
    """Each layer, initializer, loss, optimizer and schedule, and its arguments with defaults."""
    page = json.loads(cleave("--json", "reference", programs=build.programs).stdout)["markdown"]
    rows = re.findall(r"^\| `(\w+)` \|(?:.*\|)?(.*)\|$", page, re.M)
    return {(name, word) for name, cell in rows for word in ["", *re.findall("`(.+?)`", cell)]}


def test_the_reference_keeps_every_name_argument_and_default():
    old = reference(OLD)
    assert {("ReLU", ""), ("Linear", "bias=true"), ("StepLR", "step_size")} < old
    assert old - reference(NEW) == set()
