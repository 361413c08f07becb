"""Layer dicts as PyTorch modules, with those that PyTorch lacks."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

type Layers = Mapping[str, Any] | list[Any]

OPS: dict[str, Callable[..., Any]] = {
    "Astype": lambda x, cast_type: x.to(
        getattr(torch, "int32" if cast_type == "int" else cast_type)
    ),
    "Flatten": lambda x, start_dim=1, end_dim=-1: x.flatten(start_dim, end_dim),
    "Reshape": lambda x, shape: x.reshape(shape),
    "Index": lambda x, index: x[index],
    "Select": lambda x, dim, index=None, idx=None: x.select(dim, idx if index is None else index),
    "SelectRange": lambda x, dim, start=0, end=None: x.select(dim, -1)[start:end],
    "Sum": lambda x, dim: x.sum(dim),
    "Mean": lambda x, dim: x.mean(dim),
    "Narrow": lambda x, dim, start, length: x.narrow(dim, start, length),
    "Squeeze": lambda x, dim=None: x.squeeze(tuple(range(1, x.dim())) if dim is None else dim),
    "Unsqueeze": lambda x, dim: x.unsqueeze(dim),
    "Transpose": lambda x, dim0, dim1: x.transpose(dim0, dim1),
}


class Op(nn.Module):
    def __init__(self, op: str, **arguments: Any) -> None:
        super().__init__()
        self.op, self.arguments = op, arguments

    def forward(self, x: Any) -> Any:
        return OPS[self.op](x, **self.arguments)

    def extra_repr(self) -> str:
        return f"{self.op}, {self.arguments}"


class Residual(nn.Module):
    def __init__(self, layers: Layers, shortcut: Layers | None = None) -> None:
        super().__init__()
        self.layers, self.shortcut = network(layers), network(shortcut or [])

    def forward(self, x: Tensor) -> Any:
        return self.layers(x) + self.shortcut(x)


class Parallel(nn.Module):
    def __init__(self, branches: Layers, merge: str = "concat", dim: int = 1) -> None:
        super().__init__()
        named = branches.items() if isinstance(branches, Mapping) else enumerate(branches)
        self.branches = nn.ModuleDict({str(name): network(branch) for name, branch in named})
        self.merge, self.dim = merge, dim

    def forward(self, x: Any) -> Any:
        outputs = tuple(branch(x) for branch in self.branches.values())
        if self.merge == "tuple":
            return outputs
        if self.merge == "concat":
            return torch.cat(outputs, self.dim)
        return getattr(torch.stack(outputs), self.merge)(0)


class Shift(nn.Module):
    """Adds the bias of a linear map whose weight has been applied elsewhere."""

    def __init__(self, width: int, bias: bool) -> None:
        super().__init__()
        self.bias = nn.Parameter(torch.zeros(width)) if bias else None

    def forward(self, x: Tensor) -> Tensor:
        return x if self.bias is None else x + self.bias


class InteractiveLayer(nn.ModuleList):
    """A width of 0 marks an input that has already been mapped to `out_dim`."""

    def __init__(
        self,
        widths: Sequence[int],
        out_dim: int,
        activation: str = "relu",
        bias: bool | list[bool] = True,
        dropout: float = 0,
    ) -> None:
        biases = bias if isinstance(bias, list) else [bias] * len(widths)
        super().__init__(
            nn.Linear(w, out_dim, b) if w else Shift(out_dim, b)
            for w, b in zip(widths, biases, strict=True)
        )
        self.activation, self.dropout = activation, dropout

    def forward(self, cuts: Tensor | Sequence[Tensor]) -> Tensor:
        inputs = [cuts] if isinstance(cuts, Tensor) else cuts
        y = torch.stack([part(cut) for part, cut in zip(self, inputs, strict=True)]).sum(0)
        y = y if self.activation == "none" else getattr(torch, self.activation)(y)
        return nn.functional.dropout(y, self.dropout, self.training)


class MultiheadAttention(nn.MultiheadAttention):
    """Self-attention: the input is the query, the key and the value."""

    def forward(self, x: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(x, x, x)[0]


OWN = {kind.__name__: kind for kind in (Residual, Parallel, InteractiveLayer, MultiheadAttention)}


def class_of(name: str) -> Any:
    kind = OWN.get(name) or getattr(nn, name, None)
    if not (isinstance(kind, type) and issubclass(kind, nn.Module)):
        raise ValueError(
            f"PyTorch has no layer {name!r}. Build the model yourself, and load its export."
        )
    return kind


def network(layers: Layers) -> nn.Module:
    """A list is an nn.Sequential. Every size has to be given."""
    if isinstance(layers, list):
        return nn.Sequential(*map(network, layers))
    if "op" in layers:
        return Op(**layers)
    arguments: dict[str, Any] = {
        key: tuple(value) if key.endswith("size") and isinstance(value, list) else value
        for key, value in layers.items()
    }
    name, trainable = arguments.pop("layer"), arguments.pop("trainable", True)
    module: nn.Module = (network if name == "Sequential" else class_of(name))(**arguments)
    return module if trainable else module.requires_grad_(False)
