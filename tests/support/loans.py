"""A small made-up problem for two parties, and a job for it."""

import csv
import random


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


def loan_tables(folder):
    """The bank has ids 0 to 299, and the bureau 40 to 349. Only the bureau's columns tell much."""
    draw = random.Random(1)
    bank, bureau = [], []
    for number in range(350):
        debt, job = draw.gauss(5000, 2000), draw.choice(["fixed", "freelance", "part, time"])
        risk = (debt - 5000) / 1000 + (job != "fixed") + draw.gauss(0, 0.5)
        person = {"id": f"{number:05}"}
        bank.append(
            {**person, "Status": "bad" if risk > 1 else "good", "Age": draw.randint(18, 80)}
        )
        bureau.append({**person, "Debt": "NA" if number % 25 == 0 else round(debt), "Job": job})
    return {
        "bank": write_csv(folder / "bank.csv", bank[:300]),
        "bureau": write_csv(folder / "bureau.csv", draw.sample(bureau[40:], 310)),
    }


def linear(width):
    return {"layer": "Linear", "out_features": width}


def loan_job(seed=1, **train):
    def bottom():
        return [
            linear(8),
            {"layer": "BatchNorm1d"},
            {"layer": "ReLU"},
            {"layer": "Dropout", "p": 0.2},
        ]

    return {
        "name": "loans",
        "task": "binary",
        "seed": seed,
        "parties": [
            {
                "name": "bank",
                "dataset": "loans",
                "label": "Status",
                "positive": "bad",
                "bottom": bottom(),
            },
            {"name": "bureau", "dataset": "histories", "bottom": bottom()},
        ],
        "top": [{"layer": "Dropout", "p": 0.1}, linear(1)],
        "optimizer": {"optimizer": "Adam", "lr": 0.02},
        "train": {"epochs": 5, "batch_size": 32, **train},
    }


def endless_job():
    return loan_job(epochs=1_000_000, batch_size=2)
