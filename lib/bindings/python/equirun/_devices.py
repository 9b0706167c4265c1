from dataclasses import dataclass, fields

from . import _core
from ._calls import call


@dataclass(frozen=True)
class Device:
    """A CPU or a GPU, as one driver offers it. Give its `id` as a `device`."""

    id: str
    name: str
    backend: str
    type: str
    platform: str
    driver: str
    compute_units: int
    memory_bytes: int


def devices() -> list[Device]:
    """Lists every device of every back end. The command `equirun devices` also says why one is missing."""
    with call() as job:
        return [Device(*(getattr(found, field.name) for field in fields(Device))) for found in _core.devices(job)]
