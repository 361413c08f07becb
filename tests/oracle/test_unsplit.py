"""Split training across daemons, against the same network in one piece in PyTorch."""

import copy
import json

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from sklearn import datasets, metrics
from sklearn.utils.class_weight import compute_class_weight
from torch import nn

from cleave import modules
from tests.support import pytorch
from tests.support.cluster import read_csv, simulate
from tests.support.loans import write_csv
from tests.support.pytorch import layer, linear, loss, op

ROWS, BATCH, EPOCHS = 150, 32, 3
DEFAULT_LOSS = {
    "binary": "BCEWithLogitsLoss",
    "multiclass": "CrossEntropyLoss",
    "regression": "MSELoss",
}
OUTPUTS = {"binary": 1, "multiclass": 3, "regression": 1}
ADAM = {"optimizer": "Adam", "lr": 0.01}


def problem(task):
    """Ten scaled columns, and labels."""
    load = datasets.load_diabetes if task == "regression" else datasets.load_wine
    x, y = load(return_X_y=True)
    rows = np.random.default_rng(0).permutation(len(y))[:ROWS]
    x, y = x[rows, :10], y[rows]
    y = {"binary": y == 1, "multiclass": y, "regression": (y - y.mean()) / y.std()}[task]
    return ((x - x.mean(0)) / x.std(0)).astype(np.float32), y.astype(np.float32)


def make_job(task, merge="concat", widths=(4, 3, 3), leader=0, hidden=None, ending=None, **rest):
    """A party for each of `widths`, which counts its columns. `ending` closes the top model."""
    parties = []
    for i, width in enumerate(widths):
        party = {"name": f"p{i}", "dataset": "d", "preprocess": "none"}
        if width:
            # A bias before BatchNorm has no gradient but rounding, which Adam would magnify.
            party["bottom"] = [
                linear(width, 6, bias=not hidden),
                *(hidden or [layer("ReLU")]),
                linear(6, 4),
            ]
        parties.append(party)
    parties[leader]["label"] = "y"
    merged = 4 * np.count_nonzero(widths) if merge == "concat" else 4
    return {
        "task": task,
        "parties": parties,
        "merge": {"kind": merge},
        "top": [
            layer("Tanh"),
            linear(int(merged), 5),
            layer("Tanh"),
            *(ending or [linear(5, OUTPUTS[task])]),
        ],
        "optimizer": ADAM,
        "train": {"epochs": EPOCHS, "batch_size": BATCH, "shuffle": False, "validation": 0},
        **rest,
    }


CASES = {
    f"{task}, {merge}": make_job(task, merge)
    for task in DEFAULT_LOSS
    for merge in ("concat", "sum", "mean")
} | {
    "one party": make_job("binary", widths=[10], loss=loss("BCEWithLogitsLoss", pos_weight=[2.0])),
    "a leader without features, in the middle": make_job(
        "binary",
        widths=[6, 0, 4],
        leader=1,
        ending=[linear(5, 1), layer("Sigmoid")],
        loss=loss("BCELoss"),
        optimizer={"optimizer": "SGD", "lr": 0.1, "momentum": 0.9, "dampening": 0.2},
    ),
    "the leader last, with BatchNorm": make_job(
        "multiclass",
        widths=[5, 5],
        leader=1,
        hidden=[
            layer("BatchNorm1d", num_features=6),
            layer("GELU"),
            layer("BatchNorm1d", num_features=6, momentum=None, affine=False, eps=0.01),
            layer("SiLU"),
        ],
        loss=loss("CrossEntropyLoss", weight=[1.0, 2.0, 0.5], label_smoothing=0.1),
    ),
    "binary with two outputs": make_job(
        "binary",
        "mean",
        widths=[0, 10],
        hidden=[layer("LeakyReLU", negative_slope=0.2), layer("ELU", alpha=0.5), layer("Identity")],
        ending=[linear(5, 2), layer("LogSoftmax", dim=1)],
        loss=loss("NLLLoss", reduction="sum"),
        optimizer={**ADAM, "betas": [0.8, 0.9], "weight_decay": 0.01, "amsgrad": True},
    ),
    "a top that ends in Softmax": make_job(
        "multiclass",
        widths=[10],
        hidden=[layer("SELU"), layer("Softplus", beta=2), layer("GELU", approximate="tanh")],
        ending=[linear(5, 3), layer("Softmax", dim=-1)],
        optimizer={
            "optimizer": "SGD",
            "lr": 0.5,
            "momentum": 0.5,
            "nesterov": True,
            "weight_decay": 0.01,
        },
    ),
    "interactive": make_job("binary", widths=[4, 3, 3], leader=1)
    | {
        "merge": {
            "kind": "interactive",
            "out_dim": 12,
            "activation": "tanh",
            "bias": [False, True, True],
            "lr": 0.3,
        }
    },
    "clipped by party, on a schedule, with a squeezed output": make_job(
        "regression",
        widths=[5, 5],
        ending=[linear(5, 1), op("Squeeze")],
        optimizer={
            "optimizer": "SGD",
            "lr": 0.5,
            "clip_grad_norm": 0.1,
            "schedule": {"scheduler": "CosineAnnealingLR"},
        },
    ),
    "L1": make_job("regression", widths=[10], loss=loss("L1Loss")),
    "smooth L1": make_job("regression", widths=[10], loss=loss("SmoothL1Loss", beta=0.5)),
    "Huber": make_job("regression", widths=[5, 5], loss=loss("HuberLoss", delta=0.5)),
}
CASES["Huber"]["parties"][1]["optimizer"] = {"optimizer": "SGD", "lr": 0.2}
CASES["masks"] = make_job("binary", "sum", leader=1)
CASES["masks"]["merge"]["encryption"] = "masks"
CASES["Paillier"] = copy.deepcopy(CASES["interactive"])
CASES["Paillier"]["merge"] |= {"encryption": "paillier", "out_dim": 3}
CASES["Paillier"]["top"][1] = linear(3, 5)
# Its cut is wider than a plaintext has slots.
CASES["Paillier"]["parties"][2]["bottom"][-1] = linear(6, 17)
for task in ("multiclass", "regression"):
    CASES[f"protected {task}"] = make_job(task, optimizer={"optimizer": "SGD", "lr": 0.1})
    CASES[f"protected {task}"]["parties"][0]["protect"] = {"distance_correlation": 0.3}
    CASES[f"protected {task}"]["parties"][1]["protect"] = {"cut_clip": 0.7}


def exports(job, folder):
    """Each party's weights. Under Paillier, the shares are put together at the leader."""
    files = {p["name"]: load_file(folder / f"{p['name']}.safetensors") for p in job["parties"]}
    [leader] = [files[party["name"]] for party in job["parties"] if "label" in party]
    for place, (name, own) in enumerate(files.items()):
        if f"share.{name}" in own:
            shares = [holder.pop(f"share.{name}").numpy() for holder in (leader, own)]
            whole = sum(np.apply_along_axis(signed, 2, share) for share in shares)
            leader[f"merge.{place}.weight"] = torch.tensor((whole / 2**60).astype(np.float32))
    return files


def signed(digits):
    return np.array(int.from_bytes(digits.tobytes(), "little", signed=True), object)


def log_distance_correlation(cut, y, task):
    def centred(gaps):
        return gaps - gaps.mean(0) - gaps.mean(1, keepdim=True) + gaps.mean()

    gaps = (y[:, None] - y).abs()
    a = centred((cut[:, None] - cut).norm(dim=2))
    b = centred(gaps if task == "regression" else gaps.sign())
    return ((a * b).sum() / ((a * a).sum() * (b * b).sum()).sqrt()).sqrt().log()


class Unsplit:
    def __init__(self, job, weights):
        self.job, self.parts = job, {}
        files = exports(job, weights)
        for party in job["parties"]:
            dicts = {"bottom": party.get("bottom"), "top": job["top"] if "label" in party else None}
            part = self.parts[party["name"]] = nn.ModuleDict(
                {name: modules.network(specs) for name, specs in dicts.items() if specs}
            )
            if "label" in party and job["merge"]["kind"] == "interactive":
                args = {key: job["merge"][key] for key in ("out_dim", "activation", "bias")}
                widths = [each["bottom"][-1]["out_features"] for each in job["parties"]]
                part["merge"] = modules.InteractiveLayer(widths, **args)
            part.load_state_dict(files[party["name"]], strict=True)
        self.modules = nn.ModuleList(self.parts.values())

    def forward(self, x):
        bottoms = [part["bottom"] for part in self.parts.values() if "bottom" in part]
        columns = x.split([bottom[0].in_features for bottom in bottoms], dim=1)
        cuts = [bottom(own) for bottom, own in zip(bottoms, columns, strict=True)]
        for i, party in enumerate(self.job["parties"]):
            if clip := party.get("protect", {}).get("cut_clip"):
                cuts[i] = cuts[i] * (clip / cuts[i].norm(dim=1, keepdim=True)).clamp_max(1)
        self.cuts = cuts
        kind = self.job["merge"]["kind"]
        leader = next(part for part in self.parts.values() if "top" in part)
        if kind == "interactive":
            merged = leader["merge"](cuts)
        else:
            merged = torch.cat(cuts, 1) if kind == "concat" else getattr(torch.stack(cuts), kind)(0)
        return leader["top"](merged).reshape(len(x), -1)

    def loss(self, x, y):
        """The loss, and the mean loss of a row."""
        function = pytorch.loss_function(self.job.get("loss", loss(DEFAULT_LOSS[self.job["task"]])))
        output = self.forward(x)
        value = function(output, y[:, None] if output.shape[1] == 1 else y.long())
        mean = value.item() / (len(y) if function.reduction == "sum" else 1)
        if weight := self.job["parties"][0].get("protect", {}).get("distance_correlation"):
            for cut in self.cuts[1:]:
                value = value + weight * log_distance_correlation(cut, y, self.job["task"])
        return value, mean

    def train(self, x, y):
        """Returns each epoch's mean loss."""
        steps, optimizers = len(x.split(BATCH)), []
        for party, part in zip(self.job["parties"], self.parts.values(), strict=True):
            own = [p for name, p in part.named_parameters() if not name.startswith("merge")]
            spec = party.get("optimizer", self.job["optimizer"])
            optimizers.append(pytorch.Optimizer(spec, own, steps, EPOCHS * steps))
            if "merge" in part:
                optimizers.append(
                    torch.optim.SGD(part["merge"].parameters(), self.job["merge"]["lr"])
                )
        losses = [0.0] * EPOCHS
        for epoch in range(EPOCHS):
            for rows, labels in zip(x.split(BATCH), y.split(BATCH), strict=True):
                self.modules.zero_grad()
                value, mean = self.loss(rows, labels)
                value.backward()
                losses[epoch] += mean * len(labels) / len(y)
                for optimizer in optimizers:
                    optimizer.step()
        return losses

    @torch.no_grad()
    def scores(self, x):
        self.modules.eval()
        output, last = self.forward(x), self.job["top"][-1].get("layer")
        if self.job["task"] != "regression" and last not in ("Sigmoid", "Softmax"):
            output = output.sigmoid() if output.shape[1] == 1 else output.softmax(1)
        return (output[:, -1:] if self.job["task"] == "binary" else output).numpy()


def write_tables(folder, job, x, y):
    """Each party's columns, in an order of its own. The ids 0, 1, 10, 100... ascend as bytes."""
    ids = sorted(map(str, range(ROWS)))
    tables, start = {}, 0
    for i, party in enumerate(job["parties"]):
        width = party["bottom"][0]["in_features"] if "bottom" in party else 0
        rows = [
            {"id": ids[row]}
            | ({"y": f"{y[row]:.9g}"} if "label" in party else {})
            | {f"x{column}": f"{x[row, column]:.9g}" for column in range(start, start + width)}
            for row in np.random.default_rng(i).permutation(ROWS)
        ]
        tables[party["name"]] = write_csv(folder / f"{party['name']}.csv", rows)
        start += width
    return tables


def read_predictions(out):
    return sorted(read_csv(out / "predictions.csv"), key=lambda row: row["id"])


def read_scores(rows):
    names = [name for name in rows[0] if name.startswith("score")] or ["prediction"]
    return np.array([[float(row[name]) for name in names] for row in rows])


@pytest.mark.parametrize("case", CASES)
def test_split_training_gives_the_unsplit_weights(tmp_path, case):
    job = CASES[case]
    x, y = problem(job["task"])
    tables = write_tables(tmp_path, job, x, y)
    simulate(tmp_path / "initial", {**job, "train": {**job["train"], "epochs": 0}}, tables)
    simulate(tmp_path / "final", job, tables)
    initial, final = tmp_path / "initial" / "out", tmp_path / "final" / "out"

    oracle = Unsplit(job, initial / "weights")
    losses = oracle.train(torch.tensor(x), torch.tensor(y))
    for name, part in oracle.parts.items():
        start, got = (exports(job, out / "weights")[name] for out in (initial, final))
        torch.testing.assert_close(got, dict(part.state_dict()), atol=1e-4, rtol=0)
        for parameter, _ in part.named_parameters():
            assert (got[parameter] - start[parameter]).abs().max() > 1e-3, parameter

    epochs = json.loads((final / "metrics.json").read_text())["epochs"]
    assert [epoch["train_loss"] for epoch in epochs] == pytest.approx(losses, abs=1e-4)
    np.testing.assert_allclose(
        read_scores(read_predictions(final)), oracle.scores(torch.tensor(x)), atol=1e-4
    )


def train_with_stale_partner(oracle, x, y, depth, scale):
    """p1 runs each batch forward `depth` - 1 updates early, and backward with those weights."""
    leader, partner = oracle.parts["p0"], oracle.parts["p1"]["bottom"]
    own = torch.optim.Adam(leader.parameters(), ADAM["lr"])
    other = torch.optim.Adam(partner.parameters(), ADAM["lr"])
    batches = list(zip(x.split(BATCH), y.split(BATCH), strict=True))
    schedule = torch.optim.lr_scheduler.LambdaLR(other, lambda n: scale(n / EPOCHS / len(batches)))
    for _ in range(EPOCHS):
        versions = []
        for step, (rows, labels) in enumerate(batches):
            versions.append(copy.deepcopy(partner))
            stale = versions[max(0, step - depth + 1)]
            own.zero_grad()
            stale.zero_grad()
            cuts = torch.cat([leader["bottom"](rows[:, :5]), stale(rows[:, 5:])], 1)
            nn.BCEWithLogitsLoss()(leader["top"](cuts), labels[:, None]).backward()
            for weight, used in zip(partner.parameters(), stale.parameters(), strict=True):
                weight.grad = used.grad
            own.step()
            other.step()
            schedule.step()
    # The model has the weights that made the last cut.
    partner.load_state_dict(stale.state_dict())


@pytest.mark.parametrize(
    ("hidden", "settings", "scale"),
    [
        (None, {"pipeline": 3}, lambda done: 1 - done + done / 3**0.5),
        ([layer("Softsign")], {"pipeline": 2, "partner_lr_scale": 0.5}, lambda _: 0.5),
    ],
    ids=["fused", "autograd"],
)
def test_a_pipeline_has_a_fixed_staleness(tmp_path, hidden, settings, scale):
    job = make_job("binary", widths=[5, 5], hidden=hidden)
    x, y = problem("binary")
    tables = write_tables(tmp_path, job, x, y)
    for run, train in {"initial": {"epochs": 0}, "final": settings}.items():
        simulate(tmp_path / run, {**job, "train": job["train"] | train}, tables)
    oracle = Unsplit(job, tmp_path / "initial" / "out" / "weights")
    train_with_stale_partner(oracle, torch.tensor(x), torch.tensor(y), settings["pipeline"], scale)
    for name, part in oracle.parts.items():
        got = load_file(tmp_path / "final" / "out" / "weights" / f"{name}.safetensors")
        torch.testing.assert_close(got, dict(part.state_dict()), atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("task", "wire"), [*((task, "float32") for task in DEFAULT_LOSS), ("binary", "int4")]
)
def test_validation_metrics_are_scikit_learns_on_the_held_out_rows(tmp_path, task, wire):
    train = {"epochs": 1, "batch_size": BATCH, "validation": 0.4, "wire": wire}
    job = make_job(task, widths=[5, 5], train=train)
    x, y = problem(task)
    simulate(tmp_path, job, write_tables(tmp_path, job, x, y))
    rows = read_predictions(tmp_path / "out")
    held_out = np.array([row["split"] == "validation" for row in rows])
    x, y, scores = x[held_out], y[held_out], read_scores(rows)[held_out]
    predicted = np.array([float(row["prediction"]) for row in rows])[held_out]

    want = {
        "loss": Unsplit(job, tmp_path / "out" / "weights").loss(torch.tensor(x), torch.tensor(y))[1]
    }
    if task == "regression":
        want["rmse"] = metrics.root_mean_squared_error(y, predicted)
        want["mae"] = metrics.mean_absolute_error(y, predicted)
        want["r2"] = metrics.r2_score(y, predicted)
    else:
        want["accuracy"] = metrics.accuracy_score(y, predicted)
    if task == "binary":
        false_alarms, hits, _ = metrics.roc_curve(y, scores[:, 0])
        want["auc"] = metrics.roc_auc_score(y, scores[:, 0])
        want["ks"] = np.abs(hits - false_alarms).max()
    got = json.loads((tmp_path / "out" / "metrics.json").read_text())["validation"]
    assert {name: got[name] for name in want} == pytest.approx(want, abs=1e-5)


@pytest.mark.parametrize("task", DEFAULT_LOSS)
def test_a_weight_of_two_counts_as_two_rows(tmp_path, task):
    job = make_job(task, widths=[5, 5], optimizer={"optimizer": "SGD", "lr": 0.5})
    job["train"]["batch_size"] = -1
    x, y = problem(task)
    tables = write_tables(tmp_path, job, x, y)
    rows = read_csv(tables["p0"])
    weighted = json.loads(json.dumps(job))
    weighted["parties"][0]["sample_weight"] = "w"
    factors = {}
    if task != "regression":
        factors = weighted["parties"][0]["class_weight"] = {"1": 3}

    write_csv(tables["p0"], [row | {"w": n % 3} for n, row in enumerate(rows)])
    simulate(tmp_path / "weighted", weighted, tables)
    copies = [row for n, row in enumerate(rows) for _ in range(n % 3 * factors.get(row["y"], 1))]
    write_csv(tables["p0"], copies)
    simulate(tmp_path / "copied", job, tables, "--repeats", "p0=many")
    for party in tables:
        torch.testing.assert_close(
            *(
                load_file(tmp_path / run / "out" / "weights" / f"{party}.safetensors")
                for run in ("weighted", "copied")
            )
        )


def test_balanced_classes_have_scikit_learns_weights(tmp_path):
    job = make_job("multiclass", widths=[10])
    x, y = problem("multiclass")
    tables = write_tables(tmp_path, job, x, y)
    weights = compute_class_weight("balanced", classes=np.arange(3), y=y)
    runs = {"balanced": "balanced", "given": dict(enumerate(weights))}
    for run, class_weight in runs.items():
        job["parties"][0]["class_weight"] = class_weight
        simulate(tmp_path / run, job, tables)
    torch.testing.assert_close(
        *(load_file(tmp_path / run / "out" / "weights" / "p0.safetensors") for run in runs)
    )
