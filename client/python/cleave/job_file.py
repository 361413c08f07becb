"""A job as a dict, in which PyTorch's modules may stand for layer dicts."""

import inspect
import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cleave.connection import StrPath

type JobSource = Mapping[str, Any] | StrPath

# Arguments to drop: those set for the whole model, those that hold values, and older spellings.
UNUSED = {"self", "device", "dtype", "inplace", "_weight", "_freeze"}
UNUSED |= {"size_average", "reduce", "min_value", "max_value"}


def job_file(job: JobSource) -> bytes:
    if not isinstance(job, Mapping):
        return Path(job).read_bytes()
    return json.dumps(job, default=plain, allow_nan=False).encode()


def job_file_name(job: JobSource) -> str:
    """What the daemon's messages call it."""
    return "the job" if isinstance(job, Mapping) else str(job)


def arguments_of(kind: type) -> list[str]:
    """The names of the arguments that a torch.nn class takes."""
    from torch import nn

    if issubclass(kind, nn.RNNBase):
        names = arguments_of_function(nn.RNNBase.__init__)
        own = {"LSTM": {"proj_size"}, "RNN": {"nonlinearity"}}.get(kind.__name__, set())
        return [*(name for name in names if name not in ("mode", "proj_size")), *own]
    return arguments_of_function(kind.__init__)


def arguments_of_function(function: Any) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    named = [
        one.name for one in parameters if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)
    ]
    return [name for name in named if name not in UNUSED]


def plain(value: Any) -> Any:
    """Converts a value that json.dumps cannot encode by itself."""
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if "torch" in sys.modules and isinstance(value, sys.modules["torch"].nn.Module):
        return module_dict(value)
    raise TypeError(f"A job cannot hold a {type(value).__name__}. Write it as a dict.")


def module_dict(module: Any) -> Any:
    """The module's arguments, without its weights: each party draws its own, in secret."""
    from torch import nn

    kind = type(module)
    name = kind.__name__
    if kind is nn.Sequential:
        return list(module)
    if getattr(nn, name, None) is not kind:
        raise TypeError(
            f"{name} is not one of torch.nn's, and a job carries no code. "
            "Write it with layer dicts, such as Residual and Parallel."
        )
    layer: dict[str, Any] = {"loss_fn" if name.endswith("Loss") else "layer": name}
    for argument in arguments_of(kind):
        if not hasattr(module, argument):
            raise TypeError(f"{name} does not keep its {argument}. Write it as a layer dict.")
        value = getattr(module, argument)
        if argument == "bias":
            layer[argument] = value if isinstance(value, bool) else value is not None
        elif value is not None or argument == "momentum":
            layer[argument] = value
    if isinstance(module, nn.modules.lazy.LazyModuleMixin):
        layer = {key: x for key, x in layer.items() if not (key.startswith("in_") and x == 0)}
    if any(not weight.requires_grad for weight in module.parameters()):
        layer["trainable"] = False
    return layer
