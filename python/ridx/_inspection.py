"""Reads shapes without storing them, to see what they are taken for."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from ridx import _native
from ridx._results import Drawn, _frame
from ridx._shapes import Reading, Shapes, instructions, items_of

if TYPE_CHECKING:
    import pandas as pd


class Inspected(NamedTuple):
    """A shape, or something that gave none. Then `read_as` is "passed over" or "unreadable", and `doubt` says why."""

    id: str
    read_as: str
    coordinates: str | None
    doubt: str | None


@dataclass(frozen=True)
class Inspection(Drawn):
    """What was read. In a notebook it draws each trace on its picture, with the doubtful ones first."""

    lines: list[Inspected]
    report: _native.Report | None = field(repr=False, compare=False)

    def to_pandas(self) -> pd.DataFrame:
        """A row for each line."""
        return _frame({name: [getattr(line, name) for line in self.lines] for name in Inspected._fields})


def inspect(shapes: Shapes, *, metadata: Any = None, reading: Reading | None = None) -> Inspection:
    """Say what each thing is read as, and store nothing. The arguments are those of `create`."""
    how = instructions(reading, metadata=metadata)
    lines, report = _native.inspect(items_of(shapes, how.kind), how)
    return Inspection([Inspected(*line) for line in lines], report)
