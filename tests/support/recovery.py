"""A job that a test can strike while it trains, and the check that it lost nothing."""

from tests.support.loans import loan_job

JOB = loan_job(epochs=30, batch_size=16)
# Over a link this long, the job takes a minute, so it cannot end before a test has struck it.
DELAY = 0.04


def weights(parties, job_id):
    for party in parties:
        party.await_state(job_id, "done")
    return [party.export(job_id).read_bytes() for party in parties]


def started(pair):
    bank, bureau = pair
    bureau.relay.delay = DELAY
    job_id = bank.start_job(JOB)
    bank.await_checkpoint(job_id, 5)
    return job_id


def assert_as_unbroken(pair, job_id, command="wait"):
    bank, bureau = pair
    bureau.relay.delay = 0
    assert any(note.startswith("Resumed") for note in bank.json(command, job_id)["notes"])
    assert weights(pair, job_id) == weights(pair, bank.start_job(JOB))
    for party in pair:
        assert list((party.folder / "checkpoints").iterdir()) == []
