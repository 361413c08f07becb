"""How soon replicas follow a change, and how long a caller waits when a daemon dies."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.measure import Figure
from cleave import Application
from tests.support.cluster import Cluster, Party, eventually
from tests.support.loans import loan_job
from tests.support.replicas import ALIAS, GRANT, Replicated, await_ready
from tests.support.served import IDS

TURNS = 10


def delay(owner: Party, change: list[str], followed: Callable[[], bool]) -> float:
    owner.run(*change)
    start = time.monotonic()
    eventually(followed)
    return time.monotonic() - start


def following(world: Replicated, website: Application) -> Iterator[Figure]:
    """`website` asks a replica of the bank, which asks one of the bureau."""
    models = [world.train(loan_job(seed=2)), world.job]
    world.bureau.stop()
    website.score(ALIAS, IDS[0])
    world.cluster.start(world.bureau)

    def status(person: str) -> str:
        return str(website.score(ALIAS, person)["status"][0])

    def turn(number: int) -> list[float]:
        job, person = models[number % 2], IDS[1 + number]
        deploy = ["deploy", job, "--as", ALIAS]
        revoke = ["revoke", "bank", "histories"]
        times = [
            delay(world.bank, deploy, lambda: website.score(ALIAS, IDS[0]).attrs["job"] == job),
            delay(world.bureau, ["forget", "histories", person], lambda: status(person) != "ok"),
            delay(world.bureau, revoke, lambda: status(IDS[0]) != "ok"),
        ]
        delay(world.bureau, list(GRANT), lambda: status(IDS[0]) == "ok")
        return times

    longest = map(max, zip(*map(turn, range(TURNS)), strict=True))
    for name, seconds in zip(("A deploy", "An erasure", "A revocation"), longest, strict=True):
        yield Figure(f"{name}, until replicas follow", seconds, "the promise", 1, "s", most=1)


def failing_over(world: Replicated, website: Application) -> Figure:
    def seconds() -> float:
        start = time.monotonic()
        world.assert_right(website.score(ALIAS, IDS[-8:]))
        return time.monotonic() - start

    usual = sorted(seconds() for _ in range(101))[50]
    longest = 0.0
    for victim in 2 * (world.bureaus + world.banks):
        victim.kill()
        longest = max(longest, *(seconds() for _ in range(20)))
        world.cluster.start(victim)
        await_ready(victim)
        time.sleep(1)
    return Figure("The slowest request after a kill", 1e3 * longest, "usually", 1e3 * usual, "ms")


def run(folder: Path, _rows: int) -> Iterator[Figure]:
    with Cluster(folder) as cluster:
        world = Replicated(cluster)
        world.deploy()
        addresses = [daemon.ports["scoring"] for daemon in world.banks]
        with Application(addresses, world.keys) as website:
            yield failing_over(world, website)
        with Application(addresses[1], world.keys) as website:
            yield from following(world, website)
