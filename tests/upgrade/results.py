"""What a finished job gives, without its times and its prose."""

from tests.upgrade.federation import IDS

FINDINGS = ["state", "rows", "validation", "best_epoch", "cross_validation"]


def results(parties, job_id):
    """Each party's weights, and the leader's metrics, predictions and live scores."""
    bank = parties[0]
    status = bank.json("status", job_id)
    names = [bank.folder.name] + [partner["party"] for partner in status["overlap"]["partners"]]
    found = {key: status[key] for key in FINDINGS if key in status}
    # The release's model of the leader alone was too weak, so the gains over it were wrong.
    if comparison := status.get("comparison"):
        found["comparison"] = [comparison[key] for key in ("metric", "rows", "coverage", "joint")]
        found["without each"] = [partner["without"] for partner in comparison["partners"]]
    found["losses"] = [epoch["train_loss"] for epoch in status["epochs"]]
    for party in parties:
        if party.folder.name in names:
            found[f"weights of {party.folder.name}"] = party.export(job_id).read_bytes()
    predictions = bank.folder.with_name("predictions.csv")
    bank.run("predict", job_id, "-o", predictions)
    found["predictions"] = predictions.read_text()
    found["live scores"] = bank.run("score", job_id, *IDS, "--timeout", 100).stdout
    assert ",ok," in found["live scores"]
    return found


def kept(old, new):
    """`new` without the keys that `old` lacks, at any depth, as a later release may add some."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: kept(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(kept, old, new))
    return new
