"""Inputs for unit tests. They are plain dataclasses, so change what the test is about:

snapshot = cluster(3)
snapshot.members[1].outdated = True
"""

import dataclasses
import json
from pathlib import Path
from typing import Any, cast

from .hooks import P
from .model import Candidate, Change, Claim, Cluster, Field, Member, Reference, Snapshot
from .settings import T, describe, read

# Monday 2024-01-01, 12:00 UTC.
NOW = 1_704_110_400
_YESTERDAY = NOW - 86_400
_RECORD_FORMAT = 1


def settings(policy: type[P], values: object) -> P:
    """Makes a policy as the operator would, or raises SettingsError."""
    made = read(policy, values)
    made.validate()
    return made


def cluster(voters: int) -> Snapshot:
    """A settled cluster named demo, of healthy voters demo-0, demo-1 and so on. demo-0 leads."""
    members = [dataclasses.replace(member(f"demo-{number}"), leader=number == 0) for number in range(voters)]
    demo = Cluster(
        namespace="default",
        name="demo",
        uid="uid-demo",
        incarnation="this",
        labels={},
        annotations={},
        replicas=voters,
        version="3.6.17",
        formed=True,
        available_since=_YESTERDAY,
        membership_confirmed=True,
        room_for_spare=True,
        disruptions_left=6,
        compacted_revision=None,
    )
    return Snapshot(NOW, demo, members, facts={})


def member(name: str) -> Member:
    """A healthy, owned, up-to-date voter."""
    return Member(
        name=name,
        id=None,
        created=_YESTERDAY,
        labels={},
        annotations={},
        role="voter",
        ownership="owned",
        leader=False,
        health="healthy",
        health_since=_YESTERDAY,
        problem=None,
        outdated=False,
        replace=None,
        on_trial=False,
        restartable=True,
        node=None,
        zone=None,
        version="3.6.17",
        raft_lag=0,
        revision=None,
        db_size=None,
        db_size_in_use=None,
        db_quota=None,
        compacted=False,
        alarms=[],
    )


def fail(member: Member, problem: str, seconds: int) -> None:
    """Makes it unhealthy for this reason, since so many seconds ago."""
    member.health = "unhealthy"
    member.health_since = NOW - seconds
    member.problem = problem


def resize(member: Member, mebibytes: int, in_use: int) -> None:
    """Gives it a database of so many MiB, of which so many are in use, and a quota of 1024."""
    member.db_size = mebibytes << 20
    member.db_size_in_use = in_use << 20
    member.db_quota = 1 << 30
    member.revision = 1000


def claim(kind: str) -> Claim:
    """The member demo-0 claims an object of this kind, which is its own."""
    claimant = Reference("EtcdMember", "demo-0", "uid-demo-0")
    name = "data-demo-0" if kind == "PersistentVolumeClaim" else "demo-0"
    owner = dataclasses.replace(claimant)
    return Claim(claimant, Candidate(kind, name, {}, owner, True, "this", "demo-0", from_source=False))


def edit(field: str, before: str | None = None, after: str | None = None) -> Change:
    """For a gate: an edit of this part of the spec."""
    return Change("edit-1", "edit", None, "spec", "edit-1", [Field(field, before, after)])


def step(kind: str, member: str, cause: str = "policy") -> Change:
    """For a gate: a step such as "restart"."""
    return Change(f"{kind}-{member}", kind, member, cause, None, [])


class Recorded:
    """What a policy was asked in a real cluster."""

    def __init__(self, record: dict[str, Any]) -> None:
        self._record = record
        given = record["input"]
        members = [_load(Member, member) for member in given["members"]]
        self.snapshot = Snapshot(given["now"], _load(Cluster, given["cluster"]), members, given["facts"])
        self.subject: str | None = given.get("subject")

    def settings(self, policy: type[P]) -> P:
        """Your policy, with the settings that were in force."""
        return settings(policy, self._record["policy"]["settings"])

    @property
    def claim(self) -> Claim:
        claim = self._question("claim")
        candidate: Candidate = _load(Candidate, claim["candidate"])
        candidate.owner = candidate.owner and _load(Reference, claim["candidate"]["owner"])
        return Claim(_load(Reference, claim["claimant"]), candidate)

    @property
    def change(self) -> Change:
        given = self._question("change")
        return dataclasses.replace(_load(Change, given), fields=[_load(Field, field) for field in given["fields"]])

    def _question(self, key: str) -> Any:
        if key not in self._record["input"]:
            raise ValueError(f"this record of the hook {self._record['hook']} has no {key}")
        return self._record["input"][key]


def recorded(path: str | Path) -> Recorded:
    """Loads a file with one record from `quorate decisions`."""
    fix = "save one with `quorate decisions CLUSTER --hook HOOK --last 1`"
    try:
        record = json.loads(Path(path).read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is not one decision record ({error}): {fix}") from None
    if isinstance(record, list) and len(record) == 1:
        record = record[0]
    if not isinstance(record, dict) or "format" not in record:
        raise ValueError(f"{path} is not one decision record: {fix}")
    if record["format"] != _RECORD_FORMAT:
        raise ValueError(f"{path} has format {record['format']}, which is newer: run `quorate policy upgrade`")
    return Recorded(record)


def _load(kind: type[T], values: dict[str, Any]) -> T:
    fields = describe(cast(Any, kind))
    return kind(**{field.name: values.get(key) for key, field in fields.items()})
