"""The pages that the command writes with --report."""

import html
from collections.abc import Collection
from dataclasses import dataclass, field

from . import _core
from ._calls import FileId, call, writable
from ._context import PathLike


@dataclass(frozen=True)
class Report:
    """A page that needs no other file, and no network. A notebook shows it inline."""

    html: str = field(repr=False)
    _inputs: Collection[FileId] = field(default=(), init=False, repr=False, compare=False)

    @classmethod
    def _of(cls, page: _core.Report, inputs: Collection[FileId]) -> "Report":
        report = cls(page.html)
        object.__setattr__(report, "_inputs", inputs)  # The class is frozen.
        return report

    def save(self, path: PathLike) -> None:
        """Writes the page. A failure leaves an older file whole."""
        with call() as job:
            _core.save_report(job, self.html, writable(path, self._inputs))

    def _repr_html_(self) -> str:
        # The frame keeps the page's scripts and styles apart from the notebook's.
        style = "width: 100%; height: 800px; border: 0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'
