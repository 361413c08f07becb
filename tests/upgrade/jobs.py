"""Jobs that between them take every path of the protocol."""

from tests.support.loans import linear, loan_job


def without_embeddings(job):
    job["parties"][1]["exclude"] = ["Town"]
    return job


def protected(job, labels, cuts):
    job["parties"][0]["protect"] = labels
    job["parties"][1]["protect"] = cuts
    return job


def with_shop(job):
    job["parties"].append(job["parties"][1] | {"name": "shop"})
    return job


def early_stopping():
    return without_embeddings(loan_job(epochs=60, early_stopping={"patience": 2}))


def pipeline(epochs=4):
    return loan_job(epochs=epochs, pipeline=3, wire="int4", selector_param={"method": "relative"})


def masks(epochs=3):
    return with_shop(loan_job(epochs=epochs)) | {"merge": {"kind": "sum", "encryption": "masks"}}


def sgd():
    """Adam would enlarge rounding errors in the weights whose gradient BatchNorm cancels."""
    return masks() | {"optimizer": {"optimizer": "SGD", "lr": 0.1, "momentum": 0.9}}


def paillier(epochs=1):
    job = without_embeddings(loan_job(epochs=epochs, validation=0.8, batch_size=26))
    job["parties"][1]["bottom"] = [linear(2)]
    merge = {"kind": "interactive", "out_dim": 2, "activation": "tanh", "lr": 0.1}
    return job | {"merge": merge | {"encryption": "paillier"}}


def protections():
    labels = {"label_epsilon": 2, "distance_correlation": 0.05}
    return protected(loan_job(epochs=3), labels, {"cut_clip": 2})


def noise(epochs):
    """Its noise depends on the job's id, so it repeats only when it is resumed."""
    return protected(loan_job(epochs=epochs), {"gradient_noise": 2}, {"cut_noise": 0.1})


def judging():
    return with_shop(loan_job(epochs=2, folds=2, compare=True, party_dropout=0.2))


def half_precision():
    return loan_job(epochs=2, precision="float16", wire="float16")
