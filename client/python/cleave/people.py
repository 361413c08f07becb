"""Puts the people to score live, in any of their forms, into a request."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from cleave.cells import cell, flat_table, id_text
from cleave.v1 import admin_pb2

type Person = str | int | Mapping[str, Any]
type People = Person | Iterable[Person | tuple[Any, ...]] | pd.DataFrame


def add_people(request: admin_pb2.ScoreRequest, people: People, id: str | Sequence[str]) -> None:
    """`id` names the key, the column or the columns that hold an applicant's id."""
    ids = [id] if isinstance(id, str) else list(id)
    many = listed(people, ids)
    records = [person for person in many if isinstance(person, Mapping)]
    if not records:
        request.ids.extend(map(id_text, many))
    elif len(records) < len(many):
        raise TypeError("people has both ids and dicts. Score them in separate calls.")
    for place, record in enumerate(records):
        for key in ids:
            if key not in record:
                raise ValueError(f"people[{place}] has no key {key!r}. Name its id with id=.")
        parts = tuple(record[key] for key in ids)
        applicant = request.applicants.add(id=id_text(parts if len(parts) > 1 else parts[0]))
        # A part of a composite id may be a feature too, as its month may be the time of a row.
        applicant.features.update(
            {str(name): cell(x) for name, x in record.items() if [name] != ids}
        )


def listed(people: People, ids: Sequence[str]) -> list[Any]:
    """An id or a dict for each person."""
    if isinstance(people, pd.DataFrame):
        return flat_table(people, ids).to_dict("records")
    if is_row(people, ids) or isinstance(people, str | bytes | Mapping):
        people = [people]  # type: ignore[list-item]
    many: Iterable[Any] = people if isinstance(people, Iterable) else [people]
    return [person.to_dict() if is_row(person, ids) else person for person in many]


def is_row(value: object, ids: Sequence[str]) -> bool:
    """Whether it is one row of a DataFrame, and not a column of ids."""
    return isinstance(value, pd.Series) and all(id in value.index for id in ids)
