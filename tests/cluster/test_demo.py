import json
import re

from tests.support.cluster import ROOT, cleave, daemons_in, read_csv


def test_the_demo_shows_what_the_bureau_adds_on_the_same_people(tmp_path):
    shown = cleave("demo", cwd=tmp_path, env={}).stdout
    out = tmp_path / "cleave-demo"
    metrics = json.loads((out / "metrics.json").read_text())
    alone, joint = metrics["comparison"]["alone"], metrics["comparison"]["joint"]
    assert joint >= 0.80
    assert joint - alone >= 0.08
    assert re.search(rf"bank alone +{alone:.3f}\n +joint +{joint:.3f}", shown)
    assert str(out) in shown

    bank, bureau = (
        [row["id"] for row in read_csv(ROOT / "examples" / "credit" / f"{party}.csv")]
        for party in ("bank", "bureau")
    )
    shared = set(bank) & set(bureau)
    assert len(shared) < min(len(bank), len(bureau))
    assert f"Overlap: {len(shared):,} people" in shown
    assert f"the same {metrics['comparison']['rows']} held-out people" in shown
    assert daemons_in(tmp_path) == []
