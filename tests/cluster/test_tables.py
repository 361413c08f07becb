"""Tables as people export them. Each form has to give the model that the clean file gives."""

import csv
import datetime
import gzip
import io
import json
import random

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from safetensors.numpy import load_file

from tests.support.cluster import cleave, read_csv, simulate
from tests.support.loans import linear, loan_job, loan_tables, write_csv

BIG = 9_000_000_000_000_000_000


def histories():
    draw = random.Random(3)
    return [
        {
            "id": BIG + number,
            "Monthly Debt": None if number % 7 == 0 else round(draw.uniform(1, 3_000_000), 2),
            "Rate": round(draw.random(), 4),
            "Job": draw.choice(["café", "part, time", 'the "boss"', "two\nlines", None]),
            "Owner": draw.random() < 0.5,
            "Since": datetime.date(2020, 1, 1) + datetime.timedelta(draw.randrange(2000)),
        }
        for number in range(120)
    ]


ROWS = histories()
TABLE = pa.Table.from_pylist(ROWS)


def text(spell=lambda value: value, names=lambda name: name, extra=lambda n: ([], []), **dialect):
    """The table as CSV. `extra` gives the cells before and after those of line n, from -1."""
    out = io.StringIO()
    writer = csv.writer(out, **{"lineterminator": "\n", **dialect})
    lines = [map(names, ROWS[0]), *(map(spell, row.values()) for row in ROWS)]
    for n, cells in enumerate(lines, -1):
        before, after = extra(n)
        writer.writerow([*before, *cells, *after])
    return out.getvalue()


def when(kind, spell):
    return lambda value: spell(value) if type(value) is kind else value


def german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


def saved(content):
    return lambda path: path.write_bytes(content.encode() if type(content) is str else content)


def arrow(new, table=TABLE, batch=50, **options):
    def write(path):
        with new(str(path), table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
            writer.write_table(table, max_chunksize=batch)

    return write


def retyped(**types):
    columns = [pc.cast(TABLE[name], types.get(name, TABLE[name].type)) for name in ROWS[0]]
    return lambda path: pq.write_table(pa.table(columns, TABLE.column_names), path)


def mixed_folder(path):
    (path / "more").mkdir(parents=True)
    write_csv(path / "part-0.csv", ROWS[:40])
    pq.write_table(TABLE.slice(40, 40).select(TABLE.column_names[::-1]), path / "part-1.parquet")
    arrow(pa.ipc.new_file, TABLE.slice(80))(path / "more" / "part-2.arrow")
    (path / "_SUCCESS").touch()
    (path / ".part-0.csv.crc").write_bytes(b"\0\1")


def partitioned_folder(path):
    for owner in (True, False):
        (path / f"Owner={owner}").mkdir(parents=True)
        part = TABLE.filter(pc.equal(TABLE["Owner"], owner)).drop_columns("Owner")
        pq.write_table(part, path / f"Owner={owner}" / "0.parquet")


FORMS = {
    "byte-order mark": saved(text().encode("utf-8-sig")),
    "UTF-16": saved(text(delimiter="\t").encode("utf-16")),
    "Windows-1252": saved(text().encode("cp1252")),
    "CRLF": saved(text(lineterminator="\r\n")),
    "gzipped TSV": saved(gzip.compress(text(delimiter="\t").encode())),
    "two gzip members": saved(
        b"".join(map(gzip.compress, map(str.encode, text().partition("\n"))))
    ),
    "semicolons with decimal commas": saved(text(when(float, german), delimiter=";")),
    "thousands separators": saved(text(when(float, "{:,}".format))),
    "all quoted": saved(text(quoting=csv.QUOTE_ALL)),
    "other headers": saved(text(names=lambda name: f" {name.upper().replace(' ', '_')} ")),
    "empty rows": saved(text().replace(f"\n{BIG + 9},", f"\n\n,,,,,\n{BIG + 9},") + "\n\n"),
    "a title": saved("Histories, all branches\nas of May\n\n" + text()),
    "an index": saved(text(extra=lambda n: ([n if n >= 0 else ""], []))),
    "a trailing separator": saved(text(extra=lambda n: ([], [""]))),
    **{
        f"gaps as {gap}": saved(text(when(type(None), lambda _, gap=gap: gap)))
        for gap in ("NA", "N/A", "null", "?")
    },
    "yes and no": saved(text(when(bool, lambda truth: "yes" if truth else "no"))),
    "TRUE and FALSE": saved(text(when(bool, lambda truth: str(truth).upper()))),
    "1 and 0": saved(text(when(bool, int))),
    "American dates": saved(text(when(datetime.date, "{:%m/%d/%Y}".format))),
    "Parquet": lambda path: pq.write_table(TABLE, path, row_group_size=50, compression="zstd"),
    "Parquet of other types": retyped(
        id=pa.uint64(),
        Rate=pa.decimal128(9, 4),
        Job=pa.dictionary(pa.int32(), pa.string()),
        Since=pa.timestamp("ns", "Europe/Paris"),
    ),
    "Parquet with float32": retyped(id=pa.string(), Rate=pa.float32()),
    "Arrow file": arrow(pa.ipc.new_file, compression="lz4"),
    "Arrow stream": arrow(pa.ipc.new_stream),
    "a folder of mixed files": mixed_folder,
    "a partitioned folder": partitioned_folder,
}


@pytest.fixture(scope="module")
def parties(shared_cluster):
    folder = shared_cluster.folder
    loans = [{"id": BIG + n, "Status": "bad" if n % 3 else "good", "Age": n} for n in range(5, 130)]
    tables = {"bank": write_csv(folder / "bank.csv", loans), "bureau": folder / "clean.csv"}
    tables["bureau"].write_text(text())
    return shared_cluster.bank_and_bureau(tables)


def weights_in(path):
    return {name: value.tolist() for name, value in load_file(path).items()}


def trained_weights(parties):
    bank, bureau = parties
    job = loan_job(epochs=1)
    job["parties"][1]["columns"] = list(ROWS[0])[1:]
    job_id = bank.train(job).stdout.strip()
    assert bank.json("status", job_id)["rows"]["matched"] == 115
    return weights_in(bureau.export(job_id))


@pytest.fixture(scope="module")
def clean(parties):
    weights = trained_weights(parties)
    # Two numbers, four jobs, a truth and a date.
    assert len(weights["bottom.0.weight"][0]) == 2 + 4 + 1 + 5
    return weights


@pytest.mark.parametrize("form", FORMS)
def test_an_export_gives_the_model_of_the_clean_file(tmp_path, parties, clean, form):
    FORMS[form](tmp_path / "table")
    added = parties[1].json("dataset", "add", "histories", tmp_path / "table", "--replace")
    assert added["rows"] == len(ROWS)
    assert trained_weights(parties) == clean


@pytest.mark.parametrize("form", ["parquet", "arrow"])
def test_a_long_file_keeps_every_row_and_its_number(tmp_path, form):
    rows = range(30_000)
    table = pa.table(
        {
            "id": rows,
            "x": ["oops" if n == 20_000 else str(n) for n in rows],
            "town": pa.array([f"t{n // 100}" for n in rows]).dictionary_encode(),
            "place": [{"a": 1, "b": 2}] * len(rows),
            "steps": [[n] * (n % 4) for n in rows],
            "y": [None if n % 3 == 1 else n for n in rows],
        }
    )
    if form == "parquet":
        pq.write_table(table, tmp_path / "t", row_group_size=7000)
    else:
        arrow(pa.ipc.new_file, table, 9000)(tmp_path / "t")
    shown = json.loads(cleave("--json", "dataset", "show", tmp_path / "t").stdout)
    assert shown["ids"]["distinct"] == len(rows)
    x, town, steps, y = shown["columns"]
    assert "row 20001" in x["problem"]
    assert (town["distinct"], steps["gaps"], steps["values"]) == (300, 7500, ["1", "3"])
    assert (y["gaps"], y["distinct"], y["values"]) == (10_000, 20_000, ["0", "29999"])
    assert 'Column "place" is left out' in shown["notes"][0]


def cut_short(write):
    def damaged(path):
        write(path)
        path.write_bytes(path.read_bytes()[:-300])

    return damaged


def odd_folder(path):
    mixed_folder(path)
    write_csv(path / "summary.csv", [{"id": 1, "Total": 2}])


BROKEN = {
    "half a gzip": (cut_short(FORMS["gzipped TSV"]), "cannot be read to its end"),
    "half a Parquet file": (cut_short(FORMS["Parquet"]), "Copy or export it again"),
    "half an Arrow file": (cut_short(FORMS["Arrow file"]), "Copy or export it again"),
    "half an Arrow stream": (cut_short(FORMS["Arrow stream"]), "Copy or export it again"),
    "a folder with another table": (odd_folder, "summary.csv: its columns (id, Total) are not"),
    "an empty folder": (lambda path: path.mkdir(), "it is empty"),
    "long ids as floats": (
        lambda path: pq.write_table(pa.table({"id": [float(BIG)]}), path),
        "lose digits as floats",
    ),
}


@pytest.mark.parametrize("case", BROKEN)
def test_a_broken_table_is_never_read_in_part(tmp_path, case):
    write, wanted = BROKEN[case]
    write(tmp_path / "table")
    assert wanted in cleave("dataset", "show", tmp_path / "table", code=2).stderr


def test_show_profiles_a_table_that_a_job_would_refuse(tmp_path):
    rows = [
        {"id": f"{n % 28:03}", "Age": n, "Job": "ab"[n % 3 == 0], "Day": f"2031-01-{n + 1:02}"}
        | {"Debt": {4: "lots", 5: "-999", 6: ""}.get(n, n), "Ratio": "inf" if n == 2 else n / 2}
        for n in range(30)
    ]
    rows[3]["id"], rows[4]["id"] = "", "GB-7"
    file = write_csv(tmp_path / "t.csv", rows)
    shown = json.loads(cleave("--json", "dataset", "show", file, "--gaps", "-999").stdout)
    assert shown["rows"] == 30
    assert shown["ids"] == {
        "columns": ["id"],
        "distinct": 27,
        "repeats": 2,
        "blank": 1,
        "shapes": {"099": 28, "AA-9": 1},
    }
    assert [(c["type"], c["gaps"], c["infinite"], c["values"]) for c in shown["columns"]] == [
        ("number", 0, 0, ["0", "29"]),
        ("text", 0, 0, ["a", "b"]),
        ("date", 0, 0, ["2031-01-01", "2031-01-30"]),
        ("number", 2, 0, []),
        ("number", 0, 1, ["0", "14.5"]),
    ]
    assert 'line 6, column "Debt": "lots"' in cleave("dataset", "show", file).stdout


def shaped_weights(folder, shape, bottom, table, **block):
    """The bureau's, after training on `table` with that shape."""
    folder.mkdir()
    pq.write_table(pa.table({"id": range(60), **table}), folder / "bureau.parquet")
    tables = {
        "bank": write_csv(folder / "bank.csv", [{"id": n, "y": n % 2} for n in range(60)]),
        "bureau": folder / "bureau.parquet",
    }
    job = loan_job(epochs=1)
    job["parties"] = [
        {"name": "bank", "dataset": "d", "label": "y"},
        {"name": "bureau", "dataset": "d", "shape": shape, "bottom": bottom, **block},
    ]
    simulate(folder, job, tables)
    return weights_in(folder / "out" / "weights" / "bureau.safetensors")


def test_an_image_is_the_same_as_nested_lists_or_as_a_range_of_columns(tmp_path):
    images = np.random.default_rng(0).integers(0, 256, (60, 3, 4))
    bottom = [{"layer": "Conv2d", "out_channels": 2, "kernel_size": 2}, {"layer": "Flatten"}]
    pixels = {f"p{n}": column for n, column in enumerate(images.reshape(60, 12).T)}
    ranged = shaped_weights(
        tmp_path / "a", [1, 3, 4], bottom, {"x": ["x"] * 60, **pixels}, columns=["p0..p11"]
    )
    assert ranged == shaped_weights(tmp_path / "b", [1, 3, 4], bottom, {"image": images.tolist()})


def test_a_sequence_is_the_same_as_lists_or_as_padded_columns(tmp_path):
    draw = np.random.default_rng(0)
    steps = [draw.integers(0, 99, (1 + n % 4, 2)).tolist() for n in range(60)]
    bottom = [
        {"layer": "GRU", "hidden_size": 3},
        {"op": "Index", "index": 0},
        {"op": "Mean", "dim": 1},
    ]
    forms = [
        {"steps": steps},
        {name: [[step[i] for step in row] for row in steps] for i, name in enumerate("ab")},
        {
            f"{name}{n}": [row[n][i] if n < len(row) else None for row in steps]
            for n in range(4)
            for i, name in enumerate("ab")
        },
    ]
    a, b, c = (shaped_weights(tmp_path / str(n), [-1, 2], bottom, f) for n, f in enumerate(forms))
    assert a == b == c


def test_many_categories_get_an_embedding_that_learns_and_is_exported(cluster):
    draw = random.Random(1)
    towns = [draw.randrange(100) for _ in range(2000)]
    risky = set(draw.sample(range(100), 50))
    bank_rows = [{"id": n, "y": int(town in risky)} for n, town in enumerate(towns)]
    bureau_rows = [{"id": n, "Age": n % 9, "Town": town} for n, town in enumerate(towns)]
    folder = cluster.folder
    bank, bureau = cluster.bank_and_bureau(
        {
            "bank": write_csv(folder / "bank.csv", bank_rows),
            "bureau": write_csv(folder / "bureau.csv", bureau_rows),
        }
    )
    job = loan_job()
    job["parties"][0] = {"name": "bank", "dataset": "loans", "label": "y"}
    job["parties"][1] |= {"types": {"Town": "text"}, "bottom": [linear(4)]}
    job_id = bank.train(job).stdout.strip()
    assert bank.json("status", job_id)["validation"]["auc"] > 0.99
    weights = load_file(bureau.export(job_id))
    assert weights["input.branches.0.1.weight"].shape == (101, 6)
    assert weights["bottom.0.weight"].shape == (4, 1 + 6)
    job["train"]["epochs"] = 0
    again = load_file(bureau.export(bank.train(job, "--from", job_id).stdout.strip()))
    np.testing.assert_equal(again, weights)

    def scores(rows, code=0):
        bureau.run("dataset", "add", "histories", write_csv(folder / "new.csv", rows), "--replace")
        result = bank.run("predict", job_id, "-o", folder / "scores.csv", code=code)
        return result.stderr if code else [r["score"] for r in read_csv(folder / "scores.csv")[:3]]

    new, gap, known = scores([{"town": t, "id": n, "AGE": 1} for n, t in enumerate(["Z", "", 7])])
    assert new == gap != known
    assert 'no column "Town"' in scores([{"id": 0, "Age": 1}], code=2)


def test_a_table_above_the_memory_budget_gives_the_same_model(cluster):
    bank, bureau = cluster.bank_and_bureau(loan_tables(cluster.folder))
    first = bank.train(loan_job()).stdout.strip()
    files = set(bureau.folder.iterdir())
    bureau.stop()
    bureau.configure(memory="0 MB")
    cluster.start(bureau)
    second = bank.train(loan_job()).stdout.strip()
    assert "memory-mapped cache" not in bureau.run("status", first).stdout
    assert "memory-mapped cache" in bureau.run("status", second).stdout
    np.testing.assert_equal(*(load_file(bureau.export(job)) for job in (first, second)))
    assert set(bureau.folder.iterdir()) == files
