"""Parameters as the library's options, whose declarations give each one's kind, range and help."""

import inspect
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from numbers import Integral
from pathlib import Path
from typing import Protocol, TypeVar

from . import _core
from ._checks import flag, kept_texts, real, text, whole


class Declares(Protocol):
    def declared(self) -> list[_core.Option]: ...


Options = TypeVar("Options", bound=Declares)


def spelling(names: Mapping[str, str]) -> Callable[[str, str], str]:
    """How Python writes an option, or one with a value, in a message. `names` may also have a key "option=value"."""

    def spell(option: str, value: str) -> str:
        as_it_is = value[:1].isdigit() or value.startswith('"')
        literal = {"yes": "True", "no": "False"}.get(value, value if as_it_is else f'"{value}"')
        return names.get(f"{option}={value}", names.get(option, option) + (f"={literal}" if value else ""))

    return spell


def fill(
    options: Iterable[_core.Option], values: Mapping[str, object], names: Mapping[str, str], folder: Callable[[], Path]
) -> None:
    """`folder` gives a place for the lists that the library reads from files."""
    for option in options:
        name = names.get(option.id, option.id)
        value = values.get(name)
        if value is None:
            continue
        several = isinstance(value, Iterable) and not isinstance(value, str)
        if isinstance(value, Iterator):
            raise ValueError(f"{name} must be a list, and not an iterator, which can be read only once")
        if several and option.kind.endswith("FILE") and option.id != "checkpoint":
            path = folder() / name
            # The mark settles the encoding, and lets the list be empty.
            path.write_text("\n".join(kept_texts(name, value)) + "\n", encoding="utf-8-sig")
            value = path
        for item in value if option.is_list and several and isinstance(value, Iterable) else [value]:
            option.set(os.fsencode(_as_text(name, option.kind, item)))


def _as_text(name: str, kind: str, value: object) -> str:
    if kind in ("", "yes|no"):
        return "yes" if flag(name, value) else "no"
    if kind.startswith("N[") or kind == "N" or kind in ("SIZE", "COLUMN", "A,B") and isinstance(value, Integral):
        return str(whole(name, value, 0, 2**64 - 1))
    if kind == "X" or kind.startswith("X[") or kind == "X|auto" and value != "auto":
        return repr(real(name, value))
    return os.path.abspath(value) if isinstance(value, os.PathLike) else text(name, value)


def document(cls: type, names: Mapping[str, str], *options: Declares) -> None:
    """Adds to a class's docstring each option's help, unless the docstring describes that parameter."""
    lines, parameters = inspect.cleandoc(cls.__doc__ or "").splitlines(), inspect.signature(cls).parameters
    for option in (option for each in options for option in each.declared()):
        name = names.get(option.id, option.id)
        if name in parameters and not any(line.startswith(f"{name} :") for line in lines):
            lines.append(f"{name} : {_core.spell(option.help, spelling(names))}.")
    cls.__doc__ = "\n".join(lines)
