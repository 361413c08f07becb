"""Layer, loss and optimizer dicts, built from PyTorch's own parts."""

import torch
from torch import nn


def layer(name, **args):
    return {"layer": name, **args}


def op(name, **args):
    return {"op": name, **args}


def linear(inputs, outputs, **args):
    return layer("Linear", in_features=inputs, out_features=outputs, **args)


def loss(name, **args):
    return {"loss_fn": name, **args}


OPS = {
    "Astype": lambda x, cast_type: x.to(
        getattr(torch, cast_type.replace("int", "int32", cast_type == "int"))
    ),
    "Flatten": lambda x, start_dim=1, end_dim=-1: x.flatten(start_dim, end_dim),
    "Reshape": lambda x, shape: x.reshape(shape),
    "Index": lambda x, index: x[index],
    "Select": lambda x, dim, index=None, idx=None: x.select(dim, idx if index is None else index),
    "SelectRange": lambda x, dim, start, end: x.select(dim, -1)[start:end],
    "Sum": lambda x, dim: x.sum(dim),
    "Mean": lambda x, dim: x.mean(dim),
    "Narrow": lambda x, dim, start, length: x.narrow(dim, start, length),
    "Squeeze": lambda x: x.squeeze(tuple(range(1, x.dim()))),
    "Unsqueeze": lambda x, dim: x.unsqueeze(dim),
    "Transpose": lambda x, dim0, dim1: x.transpose(dim0, dim1),
}


class Op(nn.Module):
    def __init__(self, op, **args):
        super().__init__()
        self.forward = lambda x: OPS[op](x, **args)


class Residual(nn.Module):
    def __init__(self, layers, shortcut=()):
        super().__init__()
        self.layers, self.shortcut = network(layers), network(list(shortcut))

    def forward(self, x):
        return self.layers(x) + self.shortcut(x)


class Parallel(nn.Module):
    def __init__(self, branches, merge="concat", dim=1):
        super().__init__()
        named = branches.items() if isinstance(branches, dict) else enumerate(branches)
        self.branches = nn.ModuleDict({str(name): network(branch) for name, branch in named})
        self.merge, self.dim = merge, dim

    def forward(self, x):
        outputs = tuple(branch(x) for branch in self.branches.values())
        if self.merge == "tuple":
            return outputs
        if self.merge == "concat":
            return torch.cat(outputs, self.dim)
        return getattr(torch.stack(outputs), self.merge)(0)


class InteractiveLayer(nn.ModuleList):
    def __init__(self, widths, out_dim, activation="relu", bias=True):
        biases = bias if isinstance(bias, list) else [bias] * len(widths)
        super().__init__(nn.Linear(w, out_dim, b) for w, b in zip(widths, biases, strict=True))
        self.activation = getattr(torch, activation, lambda x: x)

    def forward(self, cuts):
        return self.activation(sum(part(cut) for part, cut in zip(self, cuts, strict=True)))


class MultiheadAttention(nn.MultiheadAttention):
    def forward(self, x):
        return super().forward(x, x, x)[0]


def Sequential(layers):
    return network(layers)


OWN = {
    kind.__name__: kind
    for kind in (Residual, Parallel, InteractiveLayer, MultiheadAttention, Sequential)
}


def network(spec):
    if isinstance(spec, list):
        return nn.Sequential(*map(network, spec))
    if "op" in spec:
        return Op(**spec)
    args = {
        key: tuple(value) if key.endswith("size") and isinstance(value, list) else value
        for key, value in spec.items()
    }
    name, trainable = args.pop("layer"), args.pop("trainable", True)
    module = (OWN.get(name) or getattr(nn, name))(**args)
    return module if trainable else module.requires_grad_(False)


def loss_function(spec):
    args = {key: value for key, value in spec.items() if key != "loss_fn"}
    for key in {"weight", "pos_weight"} & set(args):
        args[key] = torch.tensor(args[key])
    return getattr(nn, spec["loss_fn"].replace("NLLLoss2d", "NLLLoss"))(**args)


class Optimizer:
    """With the dict's clipping and schedule."""

    def __init__(self, spec, parameters, steps_per_epoch, steps):
        args = dict(spec or {"optimizer": "SGD", "lr": 0.01})
        self.parameters = list(parameters)
        self.clips = {
            key: args.pop(key) for key in ("clip_grad_norm", "clip_grad_value") if key in args
        }
        schedule = args.pop("schedule", [])
        self.inner = getattr(torch.optim, args.pop("optimizer"))(
            [{"params": self.parameters}], **args
        )
        self.schedulers, self.steps = [], 0
        for stage in map(dict, schedule if isinstance(schedule, list) else [schedule]):
            period = steps_per_epoch if stage.pop("interval", "epoch") == "epoch" else 1
            name = stage.pop("scheduler")
            if name == "CosineAnnealingLR":
                stage.setdefault("T_max", steps // period)
            self.schedulers.append(
                (getattr(torch.optim.lr_scheduler, name)(self.inner, **stage), period)
            )

    def step(self):
        for name, bound in self.clips.items():
            getattr(nn.utils, name + "_")(self.parameters, bound)
        self.inner.step()
        self.inner.zero_grad()
        self.steps += 1
        for scheduler, period in self.schedulers:
            if self.steps % period == 0:
                scheduler.step()
