"""Layer dicts, and loss and optimizer dicts built from PyTorch's own parts."""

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
