"""The pages that the command writes with --report."""

import html
import os
from dataclasses import dataclass, field

from . import _core
from ._calls import call, existing
from ._context import PathLike


@dataclass(frozen=True)
class Report:
    """A page that needs no other file, and no network. A notebook shows it inline."""

    html: str = field(repr=False)

    def save(self, path: PathLike) -> None:
        """Writes the page. A failure leaves an older file whole."""
        existing(os.path.dirname(os.path.realpath(path)))
        with call() as job:
            _core.save_report(job, self.html, path)

    def _repr_html_(self) -> str:
        # The frame keeps the page's scripts and styles apart from the notebook's.
        style = "width: 100%; height: 800px; border: 0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'
