"""The table of cases.py, through Cleave's Model and through PyTorch."""

import json
import re
import subprocess

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load, save_file
from scipy import stats
from torch.nn import functional
from torch.testing import assert_close
from torch.utils._pytree import tree_leaves

from cleave import modules
from tests.oracle import cases
from tests.oracle.cases import T, on
from tests.support import pytorch
from tests.support.cluster import ROOT, cleave
from tests.support.pytorch import layer, linear

BATCH_AXIS, STEPS = -2, 10
LENGTHS = torch.tensor([3, 1, 5, 3, 2, 5])
INFERRED = """in_features in_channels num_features num_channels input_size embed_dim d_model
batch_first widths""".split()  # noqa: SIM905
# PyTorch warns of the deprecated spellings and slow paths that some cases are there to cover.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def name_of(case):
    text = json.dumps([case.layers, case.loss, case.optimizer])
    names = re.findall(r'"(?:layer|op|loss_fn|optimizer|scheduler)": "(\w+)"', text)
    return "-".join(names) + ("-padded" if T in case.shape else "")


def without(keys, spec):
    if isinstance(spec, list):
        return [without(keys, item) for item in spec]
    if isinstance(spec, dict):
        return {key: without(keys, value) for key, value in spec.items() if key not in keys}
    return spec


class Results:
    def __init__(self, path):
        self.tensors = load(path.read_bytes())
        with safe_open(path, "pt") as file:
            self.facts = json.loads(file.metadata()["facts"])

    def named(self, prefix):
        return {
            name.removeprefix(f"{prefix}."): tensor
            for name, tensor in self.tensors.items()
            if name.startswith(f"{prefix}.")
        }

    def listed(self, prefix):
        return [self.tensors[f"{prefix}.{i}"] for i in range(len(self.named(prefix)))]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Runs a Trial through Cleave, in one process for all."""
    path = tmp_path_factory.mktemp("oracle") / "case.safetensors"
    program = ROOT / "build" / "tests" / "oracle_runner"
    with subprocess.Popen(
        [program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as runner:

        def run_trial(trial, precision, left_out=("widths",), **changes):
            case = trial.case
            settings = {
                "layers": without(left_out, case.layers),
                "shape": [BATCH_AXIS, *case.shape],
                "optimizer": case.optimizer,
                "loss": case.loss,
                "precision": precision,
                "train": case.train,
                **changes,
            }
            tensors = {f"weight.{name}": value for name, value in trial.net.state_dict().items()}
            save_file(tensors | trial.data, path, {"case": json.dumps(settings)})
            print(path, file=runner.stdin, flush=True)
            assert runner.stdout.readline() == "\n"
            results = Results(path)
            assert results.facts["error"] == ""
            assert results.facts["generator_untouched"]
            return results

        yield run_trial
    torch.set_default_dtype(torch.float32)


class Trial:
    """A case's data and PyTorch's network for it."""

    def __init__(self, case, dtype=torch.float32, rows=6, steps=STEPS):
        torch.set_default_dtype(dtype)
        torch.manual_seed(0)
        self.case, self.net = case, modules.network(case.layers)
        # Padded with two more steps than any row has, which hold what no layer may see.
        size = (steps, rows, *(7 if size == T else size for size in case.shape))
        x = torch.randint(case.indices, size) if case.indices else torch.randn(size)
        self.data = {"x": x}
        output = self.settle(x[0])
        if T in case.shape:
            self.data["lengths"] = LENGTHS
            x[:, torch.arange(7) >= LENGTHS[:, None]] = -99 if case.indices else torch.nan
        if case.loss:
            self.data["labels"] = self.labels_for(output)

    def settle(self, x):
        """Builds the lazy layers, and fixes the windows that PyTorch draws in any mode."""
        for module in self.net.modules():
            if hasattr(module, "_random_samples"):
                fixed = torch.full((*x.shape[:2], x.dim() - 2), 0.5)
                module.register_buffer("_random_samples", fixed, persistent=False)
        with torch.no_grad():
            return self.net.eval()(x)

    def labels_for(self, output):
        shape = output.shape
        return {
            "value": lambda: torch.randn(shape),
            "share": lambda: torch.rand(shape),
            "count": lambda: torch.randint(5, shape).to(output.dtype),
            "sign": lambda: torch.randn(shape).sign(),
            "class": lambda: torch.randint(shape[1], (shape[0], *shape[2:])),
            "list": lambda: torch.tensor([[2, -1, -1], [0, 1, -1]] * 3),
        }[self.case.labels]()

    def forward(self, x, planned):
        """The output's tensors. Each padded row goes through alone, without its padding."""
        if T not in self.case.shape:
            return tree_leaves(self.net(x))
        rows = [tree_leaves(self.net(row[None, :n])) for row, n in zip(x, LENGTHS, strict=True)]
        outputs = []
        for parts, plan in zip(zip(*rows, strict=True), planned, strict=True):
            shape, padded = plan["shape"], parts
            if T in shape:
                axis = shape.index(T)
                longest = max(part.shape[axis] for part in parts)
                after = [0, 0] * (len(shape) - axis - 1)
                padded = [
                    functional.pad(part, [*after, 0, longest - part.shape[axis]]) for part in parts
                ]
            outputs.append(torch.cat(padded, shape.index(BATCH_AXIS)))
        return outputs


def check_plan(got, trial, outputs):
    for plan, output in zip(got.facts["planned"], outputs, strict=True):
        assert plan["shape"].count(BATCH_AXIS) == 1
        open_sizes = {BATCH_AXIS: 6}
        want = [
            size if planned == T else open_sizes.get(planned, planned)
            for planned, size in zip(plan["shape"], output.shape, strict=True)
        ]
        assert (list(output.shape), str(output.dtype)) == (want, f"torch.{plan['dtype']}")
    assert got.facts["parameters"] == sum(value.numel() for value in trial.net.parameters())


def check_loss(got, trial, step, output, close):
    labels, function = trial.data["labels"], pytorch.loss_function(trial.case.loss)
    value = function(output, labels)
    value.backward()
    rows = len(labels) if function.reduction == "sum" else 1
    close(torch.tensor(got.facts["losses"][step]), value.detach() / rows)
    within_row = torch.mean if function.reduction == "mean" else torch.sum
    function.reduction = "none"
    close(
        got.tensors[f"rows.{step}"],
        within_row(function(output, labels).reshape(len(labels), -1), 1),
    )


@pytest.mark.parametrize(
    ("precision", "tolerance", "left_out"),
    [("float64", 1e-9, ["widths"]), ("float32", 2e-4, INFERRED)],
    ids=["float64", "float32 with sizes inferred"],
)
@pytest.mark.parametrize("case", cases.CASES, ids=name_of)
def test_ten_steps_are_pytorchs(run, case, precision, tolerance, left_out):
    def close(got, want):
        assert_close(got, want, atol=tolerance, rtol=tolerance)

    trial = Trial(case, getattr(torch, precision))
    got, net = run(trial, precision, left_out), trial.net
    for name, value in net.state_dict().items():
        if value.numel() > 1 and value.min() == value.max():
            close(got.tensors[f"initial.{name}"], value)
    optimizer = pytorch.Optimizer(case.optimizer, net.parameters(), 2, STEPS)
    net.train(case.train)
    for step, batch in enumerate(trial.data["x"]):
        x = batch.clone().requires_grad_(batch.is_floating_point())
        outputs = trial.forward(x, got.facts["planned"])
        if case.loss:
            check_loss(got, trial, step, outputs[0], close)
        else:
            sum(
                (y * error.to(y.dtype)).sum()
                for y, error in zip(outputs, got.listed("error"), strict=True)
            ).backward()
        if step == 0:
            check_plan(got, trial, outputs)
            close(got.listed("output"), [] if case.loss else outputs)
            close(got.listed("input_gradient"), [x.grad] if x.requires_grad else [])
            close(
                got.named("gradient"),
                {name: p.grad for name, p in net.named_parameters() if p.grad is not None},
            )
        optimizer.step()

    close(got.named("final"), dict(net.state_dict()))
    for name, parameter in net.named_parameters():
        for slot, value in optimizer.inner.state[parameter].items():
            close(got.tensors[f"state.{name}.{slot}"].to(value.dtype), value)
    net.eval()
    close(got.listed("predicted"), trial.forward(trial.data["x"][0], got.facts["planned"]))


@pytest.mark.parametrize(("precision", "tolerance"), [("bfloat16", 0.1), ("float16", 0.02)])
@pytest.mark.parametrize("case", cases.LAYERS, ids=name_of)
def test_mixed_precision_stays_near_float32(run, case, precision, tolerance):
    # After a Linear, so that every layer gets the reduced dtype.
    width = case.shape[-1]
    layers = case.layers if case.indices else [linear(width, width), *case.layers]
    trial = Trial(on(case.shape, *layers, indices=case.indices), steps=2)
    exact, mixed = run(trial, "float32"), run(trial, precision)
    for want, got in zip(exact.listed("output"), mixed.listed("output"), strict=True):
        assert got.dtype == want.dtype
        assert (got - want).float().abs().mean() < tolerance * want.float().abs().mean()
        assert case.indices or want.dtype != torch.float32 or not got.equal(want)
    assert all(value.isfinite().all() for value in mixed.named("final").values())


def assert_one_distribution(got, want):
    assert (
        stats.ks_2samp(*(x.flatten().round(decimals=5) for x in (got, want)), method="asymp").pvalue
        > 1e-4
    )


@pytest.mark.parametrize("case", cases.RANDOM, ids=name_of)
def test_draws_in_training_are_distributed_as_pytorchs(run, case):
    trial = Trial(case, torch.float64, rows=4000, steps=1)
    trial.data["x"][:] = trial.data["x"][0, 0].clone()
    [got] = run(trial, "float64", train=True).listed("output")
    with torch.no_grad():
        want = trial.net.train()(trial.data["x"][0])
    assert got.std(0).max() > 0.01
    # A row's sum also shows which of its values are drawn together.
    for statistic in (
        lambda y: y[:, 0],
        lambda y: y[:, -1],
        lambda y: y.sum(1),
        lambda y: y.std(1),
    ):
        assert_one_distribution(statistic(got.flatten(1)), statistic(want.flatten(1)))


@pytest.mark.parametrize(
    "case",
    [
        on((90,), linear(90, 300)),
        on(
            (60, 5, 5),
            layer("Conv2d", in_channels=60, out_channels=300, kernel_size=[2, 3], groups=3),
        ),
        on(
            (20, 5),
            layer("ConvTranspose1d", in_channels=20, out_channels=300, kernel_size=3, groups=2),
        ),
        on((2,), layer("Embedding", num_embeddings=100, embedding_dim=50), indices=7),
        on((2, 20), layer("LSTM", input_size=20, hidden_size=70, proj_size=30, batch_first=True)),
        on(
            (2, 300),
            layer(
                "MultiheadAttention", embed_dim=300, num_heads=1, add_bias_kv=True, batch_first=True
            ),
        ),
        on(
            (2, 200),
            layer(
                "TransformerEncoderLayer",
                d_model=200,
                nhead=1,
                dim_feedforward=500,
                batch_first=True,
            ),
        ),
    ],
    ids=name_of,
)
def test_initial_weights_are_distributed_as_pytorchs(run, case):
    trial = Trial(case, steps=1)
    got = run(trial, "float32").named("initial")
    for name, want in trial.net.state_dict().items():
        assert_one_distribution(got[name], want)


INITIALIZERS = [
    ("uniform", {"a": -1, "b": 3}),
    ("normal", {"mean": 1, "std": 2}),
    ("constant", {"val": 0.3}),
    ("ones", {}),
    ("zeros", {}),
    ("eye", {}),
    ("dirac", {"group": 2}),
    ("xavier_uniform", {"gain": 2}),
    ("xavier_normal", {}),
    ("orthogonal", {"gain": 2}),
    ("kaiming_uniform", {"a": 0.5}),
    ("kaiming_uniform", {"nonlinearity": "tanh"}),
    ("kaiming_normal", {"mode": "fan_out", "nonlinearity": "relu"}),
    ("sparse", {"sparsity": 0.3, "std": 0.5}),
]


@pytest.mark.parametrize(("name", "param"), INITIALIZERS)
def test_an_initializer_is_pytorchs(run, name, param):
    case = on((40, 4), layer("Conv1d", in_channels=40, out_channels=100, kernel_size=4))
    if name in ("eye", "sparse"):
        case = on((200,), linear(200, 50))
    trial = Trial(case, steps=1)
    initializer = {"weight": {"init_type": "weight", "init_func": name, "param": param}}
    got = run(trial, "float32", layers=[{**case.layers[0], "initializer": initializer}]).named(
        "initial"
    )
    args = {"groups": param["group"]} if name == "dirac" else param
    want = getattr(torch.nn.init, f"{name}_")(torch.empty_like(got["0.weight"]), **args)
    assert_one_distribution(got["0.weight"], want)
    assert_one_distribution(got["0.bias"], trial.net[0].bias.detach())
    if len(want.unique()) <= 2:
        assert_close(got["0.weight"], want)
    if name == "orthogonal":
        assert_close(got["0.weight"].flatten(1) @ got["0.weight"].flatten(1).T, 4 * torch.eye(100))
    if name == "sparse":
        assert (got["0.weight"] == 0).sum(0).tolist() == [15] * 200


def test_the_table_covers_the_reference_page_which_is_the_programs_own():
    page = cleave("reference").stdout
    assert (ROOT / "docs" / "reference" / "layers.md").read_text() == page
    listed = set(re.findall(r"^\| `(\w+)` \|", page, re.MULTILINE))
    covered = {name for case in cases.CASES for name in name_of(case).split("-")}
    headings = {"layer", "init_func", "loss_fn", "optimizer", "scheduler"}
    assert listed - headings == (covered - {"padded"}) | {name for name, _ in INITIALIZERS}
