import json
from dataclasses import dataclass, fields

from . import _core
from ._calls import call


@dataclass(frozen=True)
class Device:
    """A CPU or a GPU, as one driver offers it. Give its `id` as a `device`.

    `sub_group_size` is 0 without sub-groups, and `division` is "native" or "software". Neither changes a result.
    """

    id: str
    name: str
    backend: str
    type: str
    platform: str
    driver: str
    compute_units: int
    memory_bytes: int
    sub_group_size: int = 0
    division: str = "native"


def devices() -> list[Device]:
    """Lists every device of every back end. The command `equirun devices` also says why one is missing."""
    with call() as job:
        listed = json.loads(_core.devices(job))["devices"]
    return [Device(*(found[field.name] for field in fields(Device))) for found in listed]
