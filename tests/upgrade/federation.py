"""Three parties that the release has set up, and copies of them that run either build.

A party's secret decides its first weights, so only copies of one folder can be compared.
"""

import contextlib
import shutil

from tests.support.cluster import Cluster, read_csv
from tests.support.loans import loan_tables, write_csv
from tests.upgrade.builds import NEW, OLD

# The builds of the leader (bank), and of its partners (bureau and shop).
ALL_OLD = (OLD, OLD, OLD)
UPGRADES = {
    "old leader": (OLD, NEW, OLD),
    "new leader": (NEW, OLD, NEW),
    "all new": (NEW, NEW, NEW),
}
# The partners lack the first five of these, and nobody has the last.
IDS = [f"{number:05}" for number in range(35, 60)] + ["stranger"]


def tables(folder):
    """The loans, with a column of enough categories to get an embedding."""
    files = loan_tables(folder)
    rows = [row | {"Town": f"town {int(row['id']) % 45}"} for row in read_csv(files["bureau"])]
    write_csv(files["bureau"], rows)
    return files | {"shop": write_csv(folder / "shop.csv", rows[:-10])}


@contextlib.contextmanager
def set_up(folder):
    """A cluster of the three, which trust each other and are not running."""
    with Cluster(folder, OLD.programs) as cluster:
        bank = cluster.init("bank")
        partners = [cluster.partner("bureau", relayed=True), cluster.partner("shop")]
        files = tables(folder)
        for party in cluster.parties:
            for peer in cluster.parties:
                if peer is not party:
                    party.run("trust", peer.card)
        bank.run("dataset", "add", "loans", files["bank"])
        for partner in partners:
            partner.run("dataset", "add", "histories", files[partner.folder.name])
            partner.run("grant", "bank", "histories")
        yield cluster


@contextlib.contextmanager
def running_copy(original, folder, builds):
    """Copies of a stopped cluster's parties. They use its ports, so only one set runs at a time."""
    with Cluster(folder) as cluster:
        for party, build in zip(original.parties, builds, strict=True):
            copy = shutil.copytree(party.folder, folder / party.folder.name)
            cluster.adopt(copy).programs = build.programs
        cluster.start(*cluster.parties)
        yield cluster.parties
