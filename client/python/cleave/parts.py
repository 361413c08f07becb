"""A party's export, as PyTorch modules."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import safetensors.torch
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from cleave.exports import export_metadata
from cleave.job_file import arguments_of, arguments_of_function
from cleave.modules import OPS, class_of, network


def load_part(export: bytes) -> nn.ModuleDict:
    """Loads `bottom`, and any `input`, `merge` and `top`, with their weights, in eval mode.

    They take preprocessed values. The result's `facts` say how the columns were preprocessed.
    Under `cut_clip`, `bottom` gives clipped activations, without noise. Under Paillier no party
    holds a partner's weight in the merge, so `merge` takes that partner's activations already
    multiplied by the weight. A sealed partner's `bottom` takes bin numbers, and gives its bands.
    """
    tensors = safetensors.torch.load(export)
    weights = {name: tensors[name] for name in tensors if not name.startswith("share.")}
    models = export_metadata(export, "layers")
    part = nn.ModuleDict(
        {name: network(for_pytorch(models[name], name, weights)) for name in models}
    )
    part.load_state_dict(weights, assign=True)
    facts = vars(part)["facts"] = export_metadata(export, "facts")
    if bands := facts.get("bands"):
        part["bottom"].register_forward_hook(partial(banded, bands))
    if clip := facts.get("protect", {}).get("cut_clip"):
        part["bottom"].register_forward_hook(partial(clipped, clip))
    return part.eval()


def quantile_inputs(feature: dict[str, Any], values: ArrayLike) -> Tensor:
    """The inputs that a feature of the kind "quantile", from a part's `facts`, makes of numbers."""
    x = np.asarray(values, dtype=float)[:, None]
    knots = np.array(feature["knots"])
    ramps = np.clip((x - knots[:-1]) / np.diff(knots), 0, 1) / 2 - feature["means"]
    known = np.isfinite(x)
    inputs = np.where(known, np.hstack([np.interp(x, knots, feature["ranks"]), ramps]), 0)
    return torch.tensor(np.hstack([inputs, ~known]) if feature["flags_missing"] else inputs).float()


def bin_numbers(feature: dict[str, Any], values: ArrayLike) -> Tensor:
    """The input that a scorecard's feature, from a part's `facts`, makes of numbers or texts."""
    bins = feature["bins"]
    if feature["kind"] == "text-bins":
        places = {category: place for place, category in enumerate(bins["categories"])}
        own = pd.Series(np.asarray(values, dtype=object)).map(
            lambda text: places.get(text, bins["other"]), na_action="ignore"
        )
        found = own.to_numpy(dtype=float, na_value=bins["missing"])
    else:
        x = np.asarray(values, dtype=float)
        # As a table stores them, since an edge is one of its values.
        x = np.where(abs(x) < 65536, x.clip(-65536, 65536).astype(np.float32), x)
        found = np.where(
            np.isfinite(x), np.searchsorted(bins["edges"], x, "right"), bins["missing"]
        )
    return torch.tensor(found + bins["first"]).long().unsqueeze(1)


def banded(bands: dict[str, Any], _module: nn.Module, _inputs: Any, scores: Tensor) -> Tensor:
    edges = torch.tensor(bands["edges"])
    places = torch.searchsorted(edges, scores.T.contiguous(), right=True).T
    values = torch.special.ndtri((places + 0.5) / (edges.shape[1] + 1))
    return torch.as_tensor(values)[:, torch.arange(bands["width"]) % len(edges)]


def clipped(clip: float, _module: nn.Module, _inputs: Any, output: Tensor) -> Tensor:
    cut = output.reshape(len(output), -1)
    return cut * clip / cut.square().sum(1, keepdim=True).clamp_min(clip**2).sqrt()


def for_pytorch(layers: Any, path: str, weights: dict[str, Tensor]) -> Any:
    """Returns `layers` without the arguments that only Cleave knows."""
    if isinstance(layers, list):
        return [for_pytorch(layer, f"{path}.{i}", weights) for i, layer in enumerate(layers)]
    name = layers["layer"].removeprefix("Lazy")
    if name in OPS and not hasattr(nn, name):
        names = arguments_of_function(OPS[name])
        return {"op": name} | {key: layers[key] for key in names if key in layers}
    names = [*arguments_of(class_of(name)), "trainable"]
    layer = {"layer": name} | {key: layers[key] for key in names if key in layers}
    for key in {"layers", "shortcut"} & set(layer):
        layer[key] = for_pytorch(layer[key], f"{path}.{key}", weights)
    if "branches" in layer:
        layer["branches"] = {
            key: for_pytorch(branch, f"{path}.branches.{key}", weights)
            for key, branch in layer["branches"].items()
        }
    if name == "InteractiveLayer":
        count = sum(key.startswith(path + ".") and key.endswith(".weight") for key in weights)
        mapped = layers.get("mapped_from") or [0] * count
        layer["widths"] = [
            0 if was else weights[f"{path}.{i}.weight"].shape[1] for i, was in enumerate(mapped)
        ]
        layer["bias"] = [f"{path}.{i}.bias" in weights for i in range(len(mapped))]
    return layer
