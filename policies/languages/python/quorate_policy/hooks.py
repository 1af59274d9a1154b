"""A base class for each hook."""

import sys
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, TypeVar, dataclass_transform

from .actions import Decision
from .model import Change, Claim, Snapshot


@dataclass_transform(kw_only_default=True)
class Policy(ABC):
    """A policy is a dataclass, whose fields are its settings. The field `settle_time` is the key `settleTime`."""

    hook: ClassVar[str]

    def __init_subclass__(cls) -> None:
        dataclass(kw_only=True)(cls)

    def validate(self) -> None:
        """Raises SettingsError for what the types of the settings cannot rule out. It runs before the policy serves."""


class AdoptionPolicy(Policy):
    hook = "adoption"

    @abstractmethod
    def decide(self, snapshot: Snapshot, claim: Claim) -> Decision:
        """May this member or cluster use this existing object?"""


class DiscoveryPolicy(Policy):
    hook = "discovery"

    @abstractmethod
    def decide(self, snapshot: Snapshot, subject: str | None) -> Decision:
        """Which members may be asked about membership? The subject is the member that is joining, if one is."""


class DisowningPolicy(Policy):
    hook = "disowning"

    @abstractmethod
    def decide(self, snapshot: Snapshot) -> Decision:
        """Which member should stop counting as a replica?"""


class MembershipPolicy(Policy):
    hook = "membership"

    @abstractmethod
    def decide(self, snapshot: Snapshot) -> Decision:
        """What is the next membership change?"""


class RolloutPolicy(Policy):
    hook = "rollout"

    @abstractmethod
    def decide(self, snapshot: Snapshot) -> Decision:
        """Which member restarts next?"""


class MaintenancePolicy(Policy):
    hook = "maintenance"

    @abstractmethod
    def decide(self, snapshot: Snapshot) -> Decision:
        """Does a database need care?"""


class GatePolicy(Policy):
    hook = "gate"

    @abstractmethod
    def decide(self, snapshot: Snapshot, change: Change) -> Decision:
        """May this change happen now?"""

    def wanted_facts(self) -> list[str]:
        """The facts that are gathered only on request: "latency", or "clusters:NAMESPACE:KEY=VALUE"."""
        return []


P = TypeVar("P", bound=Policy)

EXPORTED: dict[str, type[Policy]] = {}


def export(policy: type[P]) -> type[P]:
    """Makes this class the module's policy for its hook."""
    EXPORTED[policy.hook] = policy
    return policy


def log(*values: object) -> None:
    """Adds a line to the output of `eval` or of a test, and to the decision record."""
    print(*values, file=sys.stderr)
