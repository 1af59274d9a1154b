"""What a policy sees. Times are seconds since 1970, sizes are bytes, and None means that a value is not known."""

from dataclasses import dataclass
from typing import Literal


def quorum(voters: int) -> int:
    """How many of so many voters make a majority."""
    return voters // 2 + 1


@dataclass
class Cluster:
    namespace: str
    name: str
    uid: str
    # A random ID, made once for each cluster. Unlike the UID, it survives a restore of the objects.
    incarnation: str
    labels: dict[str, str]
    annotations: dict[str, str]
    # What the spec asks for.
    replicas: int
    version: str
    # Whether the founding members have ever reached a quorum.
    formed: bool
    # None while linearizable reads fail.
    available_since: int | None
    # Whether etcd confirmed the members' roles in this pass. If not, membership cannot change.
    membership_confirmed: bool
    # Whether one member more than `replicas` may exist during a replacement.
    room_for_spare: bool
    # How many more disruptions that the spec did not ask for are allowed in this hour.
    disruptions_left: int
    compacted_revision: int | None


@dataclass
class Member:
    name: str
    # In hexadecimal, as etcd prints it.
    id: str | None
    created: int
    labels: dict[str, str]
    annotations: dict[str, str]
    role: Literal["pending", "learner", "voter", "removed"]
    ownership: Literal["owned", "disowned", "foreign"]
    leader: bool
    health: Literal["healthy", "unhealthy", "unknown"]
    health_since: int
    # Why it is not healthy, such as "crash-loop" or "data-lost".
    problem: str | None
    # Its Pod was made from an older spec.
    outdated: bool
    # Why only a new member can take its place, such as "requested".
    replace: str | None
    # It has not yet been healthy with its present Pod spec.
    on_trial: bool
    # A restart would bring it back.
    restartable: bool
    node: str | None
    zone: str | None
    version: str | None
    raft_lag: int | None
    revision: int | None
    db_size: int | None
    db_size_in_use: int | None
    db_quota: int | None
    # History has been discarded since it was last defragmented.
    compacted: bool
    # "NOSPACE" or "CORRUPT".
    alarms: list[str]

    @property
    def is_healthy(self) -> bool:
        return self.health == "healthy"

    @property
    def is_voter(self) -> bool:
        return self.role == "voter"

    @property
    def is_owned(self) -> bool:
        """Whether it counts as a replica."""
        return self.ownership == "owned" and self.role != "removed"

    @property
    def is_due(self) -> bool:
        """Whether the spec wants it restarted or gone."""
        return self.outdated or self.replace is not None or self.ownership == "disowned"


@dataclass
class Snapshot:
    """One cluster at one moment."""

    now: int
    cluster: Cluster
    # Oldest first.
    members: list[Member]
    # Such as "operator.zone", "backup.time" and "platform.KEY". One that is not known is left out.
    facts: dict[str, str]

    @property
    def owned(self) -> list[Member]:
        return [member for member in self.members if member.is_owned]

    @property
    def disowned(self) -> list[Member]:
        """The members that are waiting to be retired."""
        return [member for member in self.members if member.ownership == "disowned" and member.role != "removed"]

    @property
    def voters(self) -> list[Member]:
        return [member for member in self.members if member.is_voter]

    @property
    def healthy_voters(self) -> list[Member]:
        return [voter for voter in self.voters if voter.is_healthy]

    @property
    def joining(self) -> Member | None:
        """The member that is on its way to becoming a voter."""
        return next((member for member in self.members if member.role in ("pending", "learner")), None)

    def seconds_since(self, then: int) -> int:
        return max(self.now - then, 0)

    def is_on_cordoned_node(self, name: str) -> bool:
        return self.facts.get(f"member.{name}.node.cordoned") == "true"


@dataclass
class Reference:
    kind: str
    name: str
    uid: str


@dataclass
class Candidate:
    """An object that exists already, such as a Pod or a PersistentVolumeClaim."""

    kind: str
    name: str
    labels: dict[str, str]
    owner: Reference | None
    owner_exists: bool
    # The incarnation of the cluster, and the name of the member, that it was made for.
    incarnation: str | None
    member: str | None
    # It is part of the running cluster that the spec names for adoption.
    from_source: bool


@dataclass
class Claim:
    claimant: Reference
    candidate: Candidate


@dataclass
class Field:
    """A part of the spec that differs from what runs."""

    name: str
    before: str | None = None
    after: str | None = None


@dataclass
class Change:
    id: str
    # "edit", "restart", "disown", "retire", "transfer-leadership" or "defragment". Later releases may add more.
    kind: str
    member: str | None
    # "spec", "request", "policy" or "repair". Later releases may add more.
    cause: str
    # If the cause is "spec": the edit's ID, and what it brings about.
    edit: str | None
    fields: list[Field]

    def field(self, name: str) -> Field | None:
        return next((field for field in self.fields if field.name == name), None)
