"""Made-up people whose risk is a known function of their columns, and an automatic job for them."""

import numpy as np
import pandas as pd
import torch

from cleave.parts import load_part, quantile_inputs


def people(rows=1500):
    """`Noise` and `Shoe` tell nothing, and `Account` is an id in disguise."""
    draw = np.random.default_rng(5)
    table = pd.DataFrame(
        {
            "id": np.arange(rows),
            "Age": draw.integers(18, 80, rows),
            "Home": draw.choice(["own", "rent", "other"], rows, p=[0.5, 0.3, 0.2]),
            "Noise": draw.normal(size=rows).round(3),
            "Account": 10**9 + draw.permutation(rows),
            "Debt": np.exp(draw.normal(8, 1, rows)).round(2),
            "Late": draw.poisson(0.6, rows),
            "Shoe": draw.normal(42, 3, rows).round(1),
        }
    )
    odds = 2.5 * (table.Age < 30) + 0.8 * (table.Home == "rent") - 2.5
    odds += 1.5 * (np.log(table.Debt) - 8) + 0.5 * table.Late
    table.loc[table.id % 17 == 0, "Debt"] = np.nan
    return table.assign(y=1 * (draw.logistic(size=rows) < odds))


def write_people(folder, table):
    files = {"bank": folder / "bank.csv", "bureau": folder / "bureau.csv"}
    theirs = ["Debt", "Late", "Shoe"]
    table.drop(columns=theirs).to_csv(files["bank"], index=False)
    table[["id", *theirs]].to_csv(files["bureau"], index=False)
    return files


def automatic_job(bank=None, bureau=None, **keys):
    parties = [
        {"name": "bank", "dataset": "loans", "label": "y"} | (bank or {}),
        {"name": "bureau", "dataset": "histories"} | (bureau or {}),
    ]
    return {"task": "binary", "parties": parties} | keys


def exported(party, job_id):
    return load_part(party.export(job_id).read_bytes())


def inputs_of(part, table):
    """The bottom model's input, as docs/internals/formats.md describes it."""
    direct, encoded = [], []
    for feature in part.facts["preprocessing"]["features"]:
        column = table[feature["column"]].to_numpy()
        if feature["kind"] == "quantile":
            encoded.append(quantile_inputs(feature, column))
        elif feature["kind"] == "one-hot":
            direct.append(torch.tensor(column[:, None] == feature["categories"]).float())
        else:
            scaled = np.nan_to_num((column - feature["mean"]) / feature["scale"])
            direct.append(torch.tensor(scaled[:, None]).float())
    return torch.cat(direct + encoded, 1)


def cuts_of(part, table):
    return part["bottom"](inputs_of(part, table))
