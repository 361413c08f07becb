"""Every layer, loss and optimizer, with arguments that are not all defaults."""

from dataclasses import dataclass

from tests.support.pytorch import layer, linear, loss, op

# The steps of padded sequences, in a shape.
T = -3


@dataclass
class Case:
    shape: tuple
    layers: list
    loss: dict | None = None
    # For a loss: "class", "sign", "count", or a value for each output: "share", "value", "list".
    labels: str | None = None
    optimizer: dict | None = None
    # The inputs are whole numbers below this.
    indices: int | None = None
    # False for layers whose draws cannot be matched.
    train: bool = True


def on(shape, *layers, **rest):
    return Case(shape, list(layers), **rest)


def each_dims(stem, make):
    """`make` gives the arguments from the axes of space."""
    return [
        on((4, *space), layer(f"{stem}{len(space)}d", **make(space)))
        for space in [(9,), (7, 6), (5, 6, 5)]
    ]


def per_axis(space, *values):
    return list(values[: len(space)])


ACTIVATIONS = [
    *(
        on((5,), linear(5, 6), layer(name))
        for name in """CELU ELU GELU GLU Hardshrink Hardsigmoid Hardswish Hardtanh Identity
        LeakyReLU LogSigmoid Mish PReLU ReLU ReLU6 SELU Sigmoid SiLU Softplus Softshrink Softsign
        Tanh Tanhshrink""".split()  # noqa: SIM905
    ),
    *(
        on((4, 3), layer(name, dim=dim))
        for name in ("Softmax", "LogSoftmax", "Softmin")
        for dim in (1, -1)
    ),
    on(
        (5,),
        layer("CELU", alpha=0.5),
        layer("ELU", alpha=2.0),
        layer("LeakyReLU", negative_slope=0.3),
    ),
    on((5,), layer("GELU", approximate="tanh"), layer("Softplus", beta=2, threshold=1)),
    on((5,), layer("Hardshrink", lambd=0.3), layer("Softshrink", lambd=0.1)),
    on(
        (5,),
        layer("Hardtanh", min_val=-0.2, max_val=0.7),
        layer("Threshold", threshold=0.1, value=-2),
    ),
    on((4, 3), layer("PReLU", num_parameters=4, init=0.1), layer("GLU", dim=1)),
    on((3, 2, 2), layer("Softmax2d")),
]

RANDOM = [
    on((6,), layer("Dropout", p=0.3), train=False),
    on((3, 4), layer("Dropout1d", p=0.3), train=False),
    on((4,), layer("Dropout1d"), train=False),
    on((3, 2, 2), layer("Dropout2d", p=0.6), train=False),
    on((3, 2, 2, 2), layer("Dropout3d"), train=False),
    on((6,), layer("AlphaDropout", p=0.2), train=False),
    on((3, 4), layer("FeatureAlphaDropout", p=0.4), train=False),
    on((6,), layer("RReLU", lower=0.1, upper=0.5), train=False),
    on(
        (3, 2),
        layer("GRU", input_size=2, hidden_size=3, num_layers=2, dropout=0.5, batch_first=True),
        op("Index", index=0),
        train=False,
    ),
    on(
        (3, 4),
        layer("MultiheadAttention", embed_dim=4, num_heads=2, dropout=0.5, batch_first=True),
        train=False,
    ),
    on(
        (3, 4),
        layer(
            "TransformerEncoderLayer",
            d_model=4,
            nhead=2,
            dim_feedforward=6,
            dropout=0.3,
            batch_first=True,
        ),
        train=False,
    ),
]

WINDOWS = [
    *each_dims("Conv", lambda s: {"in_channels": 4, "out_channels": 3, "kernel_size": 3}),
    *each_dims(
        "Conv",
        lambda s: {
            "in_channels": 4,
            "out_channels": 6,
            "kernel_size": per_axis(s, 3, 2, 1),
            "stride": per_axis(s, 2, 1, 3),
            "padding": per_axis(s, 1, 2, 0),
            "dilation": per_axis(s, 2, 1, 1),
            "groups": 2,
            "bias": False,
            "padding_mode": ["reflect", "circular", "replicate"][len(s) - 1],
        },
    ),
    *each_dims(
        "LazyConv",
        lambda s: {"out_channels": 2, "kernel_size": per_axis(s, 4, 3, 2), "padding": "same"},
    ),
    on((2, 6), layer("Conv1d", in_channels=2, out_channels=2, kernel_size=2, padding="valid")),
    *each_dims(
        "ConvTranspose",
        lambda s: {
            "in_channels": 4,
            "out_channels": 2,
            "kernel_size": per_axis(s, 3, 2, 1),
            "stride": 2,
            "padding": per_axis(s, 2, 0, 1),
            "output_padding": per_axis(s, 1, 0, 1),
            "dilation": per_axis(s, 2, 1, 1),
            "groups": 2,
        },
    ),
    *each_dims("LazyConvTranspose", lambda s: {"out_channels": 2, "kernel_size": 2}),
    *(
        case
        for stem in ("MaxPool", "AvgPool")
        for case in each_dims(stem, lambda s: {"kernel_size": 2})
    ),
    *each_dims(
        "MaxPool",
        lambda s: {
            "kernel_size": per_axis(s, 3, 2, 2),
            "stride": 2,
            "padding": 1,
            "dilation": per_axis(s, 2, 1, 1),
            "ceil_mode": True,
        },
    ),
    *each_dims(
        "AvgPool",
        lambda s: {
            "kernel_size": per_axis(s, 2, 3, 2),
            "stride": 2,
            "padding": 1,
            "ceil_mode": True,
            "count_include_pad": False,
        },
    ),
    on((2, 5, 5), layer("AvgPool2d", kernel_size=2, divisor_override=3)),
    on((8,), layer("MaxPool1d", kernel_size=3), layer("AdaptiveAvgPool1d", output_size=3)),
    *each_dims(
        "LPPool",
        lambda s: {"norm_type": 2, "kernel_size": 2, "stride": len(s), "ceil_mode": len(s) == 2},
    ),
    *(
        case
        for stem in ("AdaptiveMaxPool", "AdaptiveAvgPool")
        for case in each_dims(stem, lambda s: {"output_size": per_axis(s, 4, None, 1)})
    ),
    on((2, 9, 8), layer("FractionalMaxPool2d", kernel_size=2, output_ratio=0.5), train=False),
    on(
        (2, 6, 6, 7),
        layer("FractionalMaxPool3d", kernel_size=2, output_size=[3, 2, 4]),
        train=False,
    ),
    *(
        case
        for stem in ("ZeroPad", "ReflectionPad", "ReplicationPad", "CircularPad")
        for case in each_dims(stem, lambda s: {"padding": [1, 2, 0, 3, 2, 1][: 2 * len(s)]})
    ),
    *each_dims(
        "ConstantPad", lambda s: {"padding": [2, -1, 0, 1, -2, 0][: 2 * len(s)], "value": 1.5}
    ),
    on((3, 3), layer("ZeroPad2d", padding=1)),
]

NORMS = [
    *each_dims("BatchNorm", lambda s: {"num_features": 4}),
    *each_dims("LazyBatchNorm", lambda s: {"momentum": None, "affine": False, "eps": 0.01}),
    on((5,), layer("BatchNorm1d", num_features=5, momentum=0.3)),
    *each_dims("InstanceNorm", lambda s: {"num_features": 4}),
    *each_dims("LazyInstanceNorm", lambda s: {"momentum": 0.2}),
    on(
        (3, 4),
        layer("LayerNorm", normalized_shape=4),
        layer("LayerNorm", normalized_shape=[3, 4], bias=False, eps=0.1),
    ),
    on((5,), layer("LayerNorm", normalized_shape=5, elementwise_affine=False)),
    on(
        (3, 4),
        layer("RMSNorm", normalized_shape=[3, 4]),
        layer("RMSNorm", normalized_shape=4, eps=0.1, elementwise_affine=False),
    ),
    on(
        (6, 3),
        layer("GroupNorm", num_groups=2, num_channels=6),
        layer("GroupNorm", num_groups=3, num_channels=6, affine=False),
    ),
]


def recurrent(name, **args):
    return layer(name, **{"input_size": 3, "hidden_size": 4, "batch_first": True, **args})


def attention(**args):
    return layer(
        "MultiheadAttention", **{"embed_dim": 4, "num_heads": 2, "batch_first": True, **args}
    )


def encoder(**args):
    return layer(
        "TransformerEncoderLayer",
        d_model=4,
        nhead=2,
        dim_feedforward=6,
        dropout=0.0,
        batch_first=True,
        **args,
    )


def embedding(name, **args):
    return layer(name, num_embeddings=7, embedding_dim=3, **args)


SWAP = op("Transpose", dim0=1, dim1=2)
TIME_FIRST = op("Transpose", dim0=0, dim1=1)

# Each runs on sequences of one length, and on padded ones.
SEQUENCES = [
    on((steps, *shape), *layers, indices=None if shape else 7)
    for steps in (5, T)
    for shape, *layers in [
        *(((3,), recurrent(name)) for name in ("RNN", "LSTM", "GRU")),
        *(
            ((3,), recurrent(name, num_layers=2, bidirectional=True))
            for name in ("RNN", "LSTM", "GRU")
        ),
        (
            (3,),
            recurrent("RNN", nonlinearity="relu", bias=False),
            op("Index", index=1),
            op("Index", index=-1),
        ),
        ((3,), recurrent("LSTM", proj_size=2, num_layers=2, bidirectional=True)),
        ((3,), TIME_FIRST, recurrent("GRU", batch_first=False, bidirectional=True)),
        (
            (3,),
            recurrent("LSTM", bidirectional=True),
            op("Index", index=0),
            op("Select", dim=1, idx=-1),
        ),
        ((4,), attention()),
        ((4,), attention(bias=False, add_bias_kv=True, add_zero_attn=True)),
        ((4,), TIME_FIRST, attention(batch_first=False)),
        ((4,), encoder(), op("Mean", dim=1)),
        ((4,), encoder(norm_first=True, activation="gelu", bias=False, layer_norm_eps=0.01)),
        ((), embedding("Embedding", padding_idx=-2), op("Sum", dim=1)),
        ((), embedding("Embedding", max_norm=1.0, norm_type=1)),
        *(
            ((), embedding("EmbeddingBag", mode=mode, padding_idx=0))
            for mode in ("sum", "mean", "max")
        ),
        ((3,), linear(3, 2), layer("LayerNorm", normalized_shape=2), layer("Softmax", dim=1)),
        (
            (3,),
            SWAP,
            layer("Conv1d", in_channels=3, out_channels=2, kernel_size=3, padding=1, stride=2),
        ),
        (
            (3,),
            SWAP,
            layer("GroupNorm", num_groups=1, num_channels=3),
            layer("AdaptiveMaxPool1d", output_size=1),
            op("Squeeze"),
        ),
        (
            (3,),
            layer("Residual", layers=[linear(3, 3), layer("Tanh")]),
            op("SelectRange", dim=1, start=0, end=64),
        ),
        (
            (3,),
            layer(
                "Parallel",
                branches=[[linear(3, 2)], [recurrent("GRU"), op("Index", index=0)]],
                dim=2,
            ),
        ),
    ]
]

OTHERS = [
    on((2, 5), linear(5, 3), layer("LazyLinear", out_features=2, bias=False)),
    on((4,), embedding("Embedding", scale_grad_by_freq=True), indices=7),
    *(
        on((3,), layer(name, input_size=3, hidden_size=4))
        for name in ("RNNCell", "LSTMCell", "GRUCell")
    ),
    on(
        (2, 3, 4),
        layer("Flatten"),
        layer("Unflatten", dim=1, unflattened_size=[4, -1]),
        op("Flatten", start_dim=1, end_dim=2),
    ),
    on(
        (12,),
        op("Reshape", shape=[-1, 3, 4]),
        op("Unsqueeze", dim=-1),
        op("Narrow", dim=2, start=1, length=2),
        op("Squeeze"),
    ),
    on((4,), linear(4, 1), op("Flatten", start_dim=0)),
    on((3, 4), op("Select", dim=2, index=1), op("Astype", cast_type="float16")),
    on((3,), op("Astype", cast_type="int"), embedding("Embedding"), indices=7),
    on(
        (2, 3),
        recurrent("GRU", num_layers=3),
        op("Index", index=1),
        op("SelectRange", dim=2, start=1, end=3),
    ),
    on((4,), [linear(4, 5), [layer("Tanh"), linear(5, 3)]], linear(3, 2, trainable=False)),
    on(
        (4,),
        layer("Sequential", layers=[linear(4, 3), layer("PReLU")], trainable=False),
        linear(3, 2),
    ),
    on((4,), layer("Residual", layers=[linear(4, 3), layer("ReLU")], shortcut=[linear(4, 3)])),
    *(
        on(
            (4,),
            layer("Parallel", branches={"a": [linear(4, 3)], "b": [linear(4, 3)]}, merge=merge),
        )
        for merge in ("concat", "sum", "mean", "tuple")
    ),
    on(
        (4,),
        layer("Parallel", branches=[[linear(4, 3)], []], merge="tuple"),
        layer("InteractiveLayer", widths=[3, 4], out_dim=2, activation="tanh", bias=[False, True]),
    ),
]


def losing(spec, labels, width=3, *ending):
    return on((4,), linear(4, width), *ending, loss=spec, labels=labels)


WEIGHTS = [1.0, 2.0, 0.5]
LOG_SOFTMAX = layer("LogSoftmax", dim=1)
LOSSES = [
    losing(loss(name, reduction=reduction, **args), *rest)
    for reduction in ("mean", "sum")
    for name, args, *rest in [
        ("MSELoss", {}, "value"),
        ("L1Loss", {}, "value", 1),
        ("SmoothL1Loss", {"beta": 0.5}, "value"),
        ("HuberLoss", {"delta": 0.5}, "value"),
        ("PoissonNLLLoss", {"full": True}, "count", 1),
        ("PoissonNLLLoss", {"log_input": False}, "count", 1, layer("Softplus")),
        ("BCEWithLogitsLoss", {"pos_weight": [2.0]}, "share", 1),
        ("BCEWithLogitsLoss", {"weight": WEIGHTS, "pos_weight": WEIGHTS[::-1]}, "share"),
        ("BCELoss", {"weight": WEIGHTS}, "share", 3, layer("Sigmoid")),
        ("SoftMarginLoss", {}, "sign", 1),
        ("HingeEmbeddingLoss", {"margin": 0.5}, "sign", 1),
        (
            "CrossEntropyLoss",
            {"weight": WEIGHTS, "label_smoothing": 0.1, "ignore_index": 1},
            "class",
        ),
        ("CrossEntropyLoss", {}, "share"),
        ("NLLLoss", {"weight": WEIGHTS}, "class", 3, LOG_SOFTMAX),
        (
            "NLLLoss2d",
            {},
            "class",
            12,
            layer("Unflatten", dim=1, unflattened_size=[3, 2, 2]),
            LOG_SOFTMAX,
        ),
        ("KLDivLoss", {"log_target": True}, "value", 3, LOG_SOFTMAX),
        ("MultiMarginLoss", {"p": 2, "margin": 0.7, "weight": WEIGHTS}, "class"),
        ("MultiLabelMarginLoss", {}, "list"),
        ("MultiLabelSoftMarginLoss", {"weight": WEIGHTS}, "share"),
    ]
] + [
    losing(loss("KLDivLoss", reduction="batchmean"), "share", 3, LOG_SOFTMAX),
    losing(loss("MSELoss", size_average=False), "value"),
]

COMMON = {"lr": 0.02, "weight_decay": 0.1, "maximize": True}
ADAM = {**COMMON, "betas": [0.7, 0.8], "eps": 1e-3}
OPTIMIZERS = [
    on(
        (4,),
        linear(4, 5),
        layer("Tanh"),
        linear(5, 2),
        loss=loss("MSELoss"),
        labels="value",
        optimizer={"optimizer": name, **args},
    )
    for name, variants in {
        "SGD": [
            {**COMMON, "momentum": 0.9, "dampening": 0.3},
            {"lr": 0.1, "momentum": 0.5, "nesterov": True},
            {"lr": 0.1, "clip_grad_norm": 0.3},
            {"lr": 0.1, "clip_grad_value": 0.05},
            {"lr": 0.1, "schedule": {"scheduler": "StepLR", "step_size": 2, "gamma": 0.5}},
            {"lr": 0.1, "schedule": {"scheduler": "CosineAnnealingLR", "eta_min": 0.01}},
            {
                "lr": 0.1,
                "schedule": {"scheduler": "CosineAnnealingLR", "T_max": 12, "interval": "step"},
            },
            {
                "lr": 0.1,
                "schedule": [
                    {
                        "scheduler": "LinearLR",
                        "start_factor": 0.1,
                        "total_iters": 3,
                        "interval": "step",
                    },
                    {"scheduler": "CosineAnnealingLR"},
                ],
            },
            {"lr": 0.1, "schedule": {"scheduler": "LinearLR"}},
        ],
        "Adam": [{**ADAM, "amsgrad": True}, {**ADAM, "decoupled_weight_decay": True}],
        "AdamW": [{**ADAM, "amsgrad": True}],
        "Adamax": [ADAM],
        "NAdam": [{**ADAM, "momentum_decay": 0.1}, {**ADAM, "decoupled_weight_decay": True}],
        "RAdam": [ADAM, {**ADAM, "decoupled_weight_decay": True}],
        "RMSprop": [{**COMMON, "alpha": 0.8, "eps": 1e-3, "momentum": 0.5, "centered": True}],
        "Adagrad": [{**COMMON, "lr_decay": 0.1, "initial_accumulator_value": 0.2, "eps": 1e-3}],
        "Adadelta": [{**COMMON, "rho": 0.5, "eps": 1e-3}],
        "ASGD": [{**COMMON, "lambd": 0.1, "alpha": 0.5, "t0": 3}],
        "Rprop": [{"lr": 0.05, "etas": [0.3, 1.5], "step_sizes": [0.01, 0.1], "maximize": True}],
    }.items()
    for args in [{}, *variants]
]

LAYERS = ACTIVATIONS + RANDOM + WINDOWS + NORMS + SEQUENCES + OTHERS
CASES = LAYERS + LOSSES + OPTIMIZERS
