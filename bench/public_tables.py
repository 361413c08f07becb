"""Public tables from R's packages modeldata and mlbench, and a large made-up one."""

import io
import subprocess
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Problem:
    name: str
    task: str
    # With the columns `id` and `y`. A binary label is 0 or 1.
    table: pd.DataFrame

    @property
    def features(self) -> list[str]:
        return [str(name) for name in self.table if name not in ("id", "y")]


@dataclass(frozen=True)
class PublicTable:
    package: str
    name: str
    task: str
    # R expressions over the table's columns: the label, and the columns that are no features.
    label: str
    left_out: str

    def load(self) -> Problem:
        script = (
            f"data({self.name}, package = '{self.package}'); table <- as.data.frame({self.name}); "
            f"label <- with(table, {self.label}); "
            f"table <- subset(table, select = -c({self.left_out})); "
            "write.csv(cbind(id = seq_along(label), y = label, table), row.names = FALSE)"
        )
        csv = subprocess.run(["Rscript", "-e", script], check=True, stdout=subprocess.PIPE).stdout
        table = pd.read_csv(io.BytesIO(csv), keep_default_na=False, na_values=["NA"])
        return Problem(self.name, self.task, table)


PUBLIC_TABLES = [
    PublicTable("modeldata", "credit_data", "binary", "+(Status == 'bad')", "Status"),
    PublicTable("modeldata", "mlc_churn", "binary", "+(churn == 'yes')", "churn"),
    PublicTable("modeldata", "lending_club", "binary", "+(Class == 'bad')", "Class"),
    PublicTable("modeldata", "attrition", "binary", "+(Attrition == 'Yes')", "Attrition"),
    PublicTable("modeldata", "wa_churn", "binary", "+(churn == 'Yes')", "churn"),
    PublicTable("modeldata", "cells", "binary", "+(class == 'PS')", "class, case"),
    PublicTable("modeldata", "hpc_data", "multiclass", "class", "class"),
    PublicTable("mlbench", "Vehicle", "multiclass", "Class", "Class"),
    PublicTable("mlbench", "Satellite", "multiclass", "classes", "classes"),
    PublicTable("modeldata", "ames", "regression", "log(Sale_Price)", "Sale_Price"),
    PublicTable(
        "modeldata", "concrete", "regression", "compressive_strength", "compressive_strength"
    ),
    PublicTable(
        "modeldata",
        "hotel_rates",
        "regression",
        "avg_price_per_room",
        "avg_price_per_room, arrival_date",
    ),
]


def made_up_loans(rows: int) -> Problem:
    """Forty numbers and six texts, one with 5,000 categories. The label has thresholds, products
    and noise, and half of the columns tell nothing."""
    draw = np.random.default_rng(rows)
    x = draw.normal(size=(rows, 40))
    x[:, 1::2] = 0.6 * x[:, ::2] + 0.8 * x[:, 1::2]
    codes = [draw.integers(count, size=rows) for count in (3, 5, 8, 12, 25, 5000)]
    odds = x[:, :8] @ draw.normal(0, 0.3, 8) + (x[:, 8:12] > 0.7) @ draw.normal(0, 0.6, 4)
    odds += 0.4 * x[:, 12] * x[:, 15] + 0.5 * np.sin(2 * x[:, 16]) - 0.4 * np.abs(x[:, 19])
    odds += 0.8 * ((x[:, 17] > 0) & (codes[1] == 2))
    odds += sum(draw.normal(0, 0.2, code.max() + 1)[code] for code in codes[::2])
    x[:, ::4] = np.exp(x[:, ::4])
    x[:, 5::10] = np.where(draw.random((rows, 4)) < 0.1, np.nan, x[:, 5::10])
    columns: dict[str, Any] = {
        "id": np.arange(rows),
        "y": 1 * (draw.logistic(size=rows) < odds - 1.5),
    }
    columns |= {f"x{i}": x[:, i].round(4) for i in range(40)}
    columns |= {f"c{i}": np.char.add("k", code.astype(str)) for i, code in enumerate(codes)}
    return Problem("loans", "binary", pd.DataFrame(columns))
