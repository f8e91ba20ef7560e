"""What became of a program, and what a call costs."""

import html
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ._arguments import named_sizes
from ._entry import Entry, interface_of
from ._module import Module


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    return f"{value:.3g}" if isinstance(value, float) else "-" if value is None else str(value)


class Table:
    """Rows that show as a table, in a terminal and in a notebook. Each is a dict."""

    def __init__(self, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        self.columns = list(columns)
        self._rows = [dict(zip(columns, row, strict=True)) for row in rows]

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self._rows)

    def __getitem__(self, position: int) -> dict[str, Any]:
        return self._rows[position]

    def _cells(self) -> list[list[str]]:
        return [[_cell(own) for own in row.values()] for row in self]

    def __repr__(self) -> str:
        lines = [self.columns, *self._cells()]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)

    def _repr_html_(self) -> str:
        def row(tag: str, cells: Sequence[str]) -> str:
            # The class keeps a notebook from taking `$` in a program for the start of a formula.
            opening = f'<{tag} class="tex2jax_ignore mathjax_ignore" style="text-align: left">'
            return "<tr>" + "".join(f"{opening}{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        body = "".join(row("td", cells) for cells in self._cells())
        return f"<table><thead>{row('th', self.columns)}</thead><tbody>{body}</tbody></table>"


@dataclass(frozen=True, repr=False)
class Profile:
    """What one call cost."""

    seconds: float
    threads: int | None
    """Of the machine code, or None if the code is interpreted."""
    launches: int
    read_backs: int
    read_back_bytes: int
    peak_device_bytes: int
    places: Table
    """The time that each side spent at each line, the slowest first."""
    nests: Table
    """Where each parallel operation ran, if it had a choice."""
    kernels: Table

    def _tables(self) -> list[Table]:
        totals = {name: own for name, own in vars(self).items() if not isinstance(own, Table)}
        return [Table(list(totals), [list(totals.values())]), *filter(len, [self.places, self.nests, self.kernels])]

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self._tables()))

    def _repr_html_(self) -> str:
        return "".join(table._repr_html_() for table in self._tables())


def explain(program: Module | Entry) -> Table:
    """Tells, by source line, what was fused, vectorised, copied or put in a kernel, and why the rest was not."""
    if isinstance(program, Module):
        family, job = program._family, program._family.job(None, ())
    else:
        flat = interface_of(program, "explain").flat
        family, job = flat.family, flat.family.job(flat.entry, flat.steps)
    rows = [(f"{file}:{line}", topic, note, source) for file, line, source, topic, note in family.host().explain(job)]
    return Table(["location", "topic", "note", "source"], rows)


def profile(function: Entry, /, *args: Any, **kwargs: Any) -> Profile:
    """Calls an entry point twice, and tells what the second call cost. The first compiles its kernels."""
    own = interface_of(function, "profile")
    leaves = own.gather(own.bind(args, kwargs))
    named_sizes(own.name, own.parameters, leaves)
    report = own.flat.profile(leaves)

    def table(name: str, columns: str) -> Table:
        return Table(columns.split(), [[row[column] for column in columns.split()] for row in report[name]])

    return Profile(
        seconds=report["seconds"],
        threads=report["threads"],
        launches=report["launches"],
        read_backs=report["read_backs"],
        read_back_bytes=report["read_back_bytes"],
        peak_device_bytes=report["peak_device_bytes"],
        places=table("places", "place side seconds runs parts"),
        nests=table(
            "nests", "location summary on_processor on_device processor_estimate_seconds device_estimate_seconds reason"
        ),
        kernels=table("kernels", "location name launches seconds bytes summary"),
    )
