"""Tells `quorate policy check` which labels, annotations and facts a policy reads, so that it can vary them.

Only `check` sets the fact that turns this on. Each key is then logged once, as `quorate:read PLACE KEY`.
"""

from dataclasses import replace
from typing import Any

from .model import Snapshot

FACT = "check.probe"
OPEN_FACTS = ("platform.", "namespace.label.")

logged: set[str] = set()


class Watched(dict[str, str]):
    def __init__(self, place: str, pairs: dict[str, str]) -> None:
        super().__init__(pairs)
        self.place = place

    def note(self, key: object) -> None:
        line = f"quorate:read {self.place} {key}"
        if line not in logged and (self.place != "fact" or str(key).startswith(OPEN_FACTS)):
            logged.add(line)
            print(line)

    def __contains__(self, key: object) -> bool:
        self.note(key)
        return super().__contains__(key)

    def __getitem__(self, key: str) -> str:
        self.note(key)
        return super().__getitem__(key)

    def get(self, key: str, default: Any = None, /) -> Any:
        self.note(key)
        return super().get(key, default)


def watch(snapshot: Snapshot) -> Snapshot:
    if FACT not in snapshot.facts:
        return snapshot

    def watched(record: Any, prefix: str) -> Any:
        labels = Watched(f"{prefix}label", record.labels)
        return replace(record, labels=labels, annotations=Watched(f"{prefix}annotation", record.annotations))

    members = [watched(member, "member-") for member in snapshot.members]
    return Snapshot(snapshot.now, watched(snapshot.cluster, ""), members, Watched("fact", snapshot.facts))
