"""What a policy may answer. Each takes a reason for people to read: keep that of a lasting wait constant."""

from dataclasses import dataclass, field
from typing import Literal

Action = Literal[
    "wait",
    "keep",
    "adopt",
    "refuse",
    "dial",
    "disown",
    "add-learner",
    "promote",
    "retire",
    "transfer-leadership",
    "restart",
    "defragment",
    "compact",
    "disarm",
    "allow",
    "hold",
]


@dataclass
class Decision:
    action: Action
    reason: str
    # The member that the action names.
    member: str | None = None
    # Those to dial.
    members: list[str] = field(default_factory=list)
    # When a hold is expected to end.
    until: int | None = None


def wait(reason: str) -> Decision:
    """For every hook but adoption and the gate."""
    return Decision("wait", reason)


def keep(reason: str) -> Decision:
    """Adoption: the object is the claimant's already."""
    return Decision("keep", reason)


def adopt(reason: str) -> Decision:
    """Adoption: make the claimant its owner."""
    return Decision("adopt", reason)


def refuse(reason: str) -> Decision:
    """Adoption: leave it alone."""
    return Decision("refuse", reason)


def dial(members: list[str], reason: str) -> Decision:
    """Discovery: ask these healthy voters, in order."""
    return Decision("dial", reason, members=members)


def disown(member: str, reason: str) -> Decision:
    """Disowning: it stops counting as a replica."""
    return Decision("disown", reason, member)


def add_learner(reason: str) -> Decision:
    """Membership: the operator names the new member."""
    return Decision("add-learner", reason)


def promote(member: str, reason: str) -> Decision:
    """Membership: make this learner a voter."""
    return Decision("promote", reason, member)


def retire(member: str, reason: str) -> Decision:
    """Membership: remove this disowned member, with its Pod and volume."""
    return Decision("retire", reason, member)


def transfer_leadership(member: str, reason: str) -> Decision:
    """Membership, rollout and maintenance: make this voter the leader."""
    return Decision("transfer-leadership", reason, member)


def restart(member: str, reason: str) -> Decision:
    """Rollout: make its Pod again from the present spec."""
    return Decision("restart", reason, member)


def defragment(member: str, reason: str) -> Decision:
    """Maintenance: shrink its database file."""
    return Decision("defragment", reason, member)


def compact(reason: str) -> Decision:
    """Maintenance: discard every old revision, under a NOSPACE alarm."""
    return Decision("compact", reason)


def disarm(member: str, reason: str) -> Decision:
    """Maintenance: clear the NOSPACE alarm that it raised."""
    return Decision("disarm", reason, member)


def allow(reason: str) -> Decision:
    """Gate: the change may happen now."""
    return Decision("allow", reason)


def hold(reason: str, until: int | None = None) -> Decision:
    """Gate: it may not. `until` is only shown to people."""
    return Decision("hold", reason, until=until)
