"""Checks the options of searching and of creating, and gathers them for the library."""

from __future__ import annotations

import numbers
import os
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, TypeAlias, TypedDict

import numpy as np

Path: TypeAlias = str | os.PathLike[str]


def wrong_type(name: str, wanted: str, value: object) -> TypeError:
    return TypeError(f"{name} must be {wanted}, not {type(value).__name__}")


def path_of(name: str, value: Any) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise wrong_type(name, "a path", value)
    return value


def count_of(name: str, value: Any) -> int | None:
    """A whole number from 1 up, or None."""
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise wrong_type(name, "a whole number", value)
    if value < 1:
        raise ValueError(f"{name} must be at least 1, not {value}")
    return min(int(value), 2**62)


def number_of(name: str, value: Any) -> float | None:
    if value is not None and (isinstance(value, bool) or not isinstance(value, numbers.Real)):
        raise wrong_type(name, "a number", value)
    return None if value is None else float(value)


def text_of(name: str, value: Any) -> str | None:
    if value is not None and not isinstance(value, str):
        raise wrong_type(name, "a string", value)
    return value


def flag_of(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise wrong_type(name, "True or False", value)
    return bool(value)


def list_of(name: str, values: Any) -> list[Any]:
    """A string alone is a list of one."""
    if isinstance(values, bytes | dict) or not isinstance(values, Iterable):
        raise wrong_type(name, "a string or a list", values)
    return [values] if isinstance(values, str) else list(values)


def ids_of(values: Any) -> list[str]:
    return [str(name) for name in list_of("ids", values)]


def conditions_of(where: Any) -> list[str]:
    conditions = list_of("where", where)
    for condition in conditions:
        if not isinstance(condition, str):
            raise wrong_type("where", 'a condition such as "area>40", or a list of them', condition)
    return conditions


class Comparing(TypedDict, total=False):
    """The options of everything that compares shapes. See `Index.query`."""

    mirror: bool
    max_rotation: float | None
    size_within: float | None
    dtw: float | None
    where: str | Iterable[str]
    method: Literal["auto", "paper", "scan", "abandon", "brute", "polynomial"]
    candidates: int | None


class Comparison(NamedTuple):
    """The same, checked, with `k`."""

    k: int | None
    mirror: bool
    max_rotation: float | None
    size_within: float | None
    dtw: float | None
    conditions: list[str]
    method: str
    candidates: int | None


_PLAIN = Comparison(None, False, None, None, None, [], "auto", None)


def comparison(k: int | None, options: Comparing) -> Comparison:
    if not options:
        return _PLAIN if k is None else Comparison(count_of("k", k), *_PLAIN[1:])
    for name in options.keys() - Comparing.__annotations__.keys():
        raise TypeError(f"there is no option {name!r}; shapes are compared by {', '.join(Comparing.__annotations__)}")
    return Comparison(
        count_of("k", k),
        flag_of("mirror", options.get("mirror", False)),
        number_of("max_rotation", options.get("max_rotation")),
        number_of("size_within", options.get("size_within")),
        number_of("dtw", options.get("dtw")),
        conditions_of(options.get("where", ())),
        text_of("method", options.get("method")) or "auto",
        count_of("candidates", options.get("candidates")),
    )


class Ordering(NamedTuple):
    """How hits are chosen and ordered, where that is not by distance alone."""

    per: str | None
    context: bool


def ordering(per: str | None, context: bool) -> Ordering:
    return Ordering(text_of("per", per), flag_of("context", context))


class Fixed(NamedTuple):
    """What is fixed when an index is created."""

    signature: str | None
    length: int | None
    metric: str | None
    centres: int | None
    polynomial: int | None
    trim: float | None
    holes: bool | None
    size_weight: float | None


def fixed_of(
    *,
    signature: str | None = None,
    length: int | None = None,
    metric: str | float | None = None,
    centres: int | None = None,
    polynomial: int | None = None,
    trim: float | None = None,
    holes: bool | None = None,
    size_weight: float | None = None,
) -> Fixed:
    return Fixed(
        text_of("signature", signature),
        count_of("length", length),
        None if metric is None else str(metric),
        count_of("centres", centres),
        count_of("polynomial", polynomial),
        number_of("trim", trim),
        None if holes is None else flag_of("holes", holes),
        number_of("size_weight", size_weight),
    )
