"""Find the shapes most like a given one, however each is turned.

>>> index = ridx.create("leaves.ridx", "photos/")
>>> index.query("mystery.png", k=3).to_pandas()
"""

import os

from ridx import _native
from ridx._index import Index, Learning, StoredShape, create, open
from ridx._inspection import Inspection, inspect
from ridx._native import VERSION, DamagedIndexError
from ridx._results import Candidate, Clusters, Confusion, Distances, Duplicates, Identifications, Outliers, Result
from ridx._shapes import Reading

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_native.close_inherited_locks)

__version__ = VERSION
__all__ = [
    "Candidate",
    "Clusters",
    "Confusion",
    "DamagedIndexError",
    "Distances",
    "Duplicates",
    "Identifications",
    "Index",
    "Inspection",
    "Learning",
    "Outliers",
    "Reading",
    "Result",
    "StoredShape",
    "create",
    "inspect",
    "open",
]
