"""Write a policy for the Quorate etcd operator.

`quorate policy upgrade` replaces the files in this folder, so keep your own code outside it.
"""

from . import actions, builtin
from .actions import Decision
from .hooks import (
    AdoptionPolicy,
    DiscoveryPolicy,
    DisowningPolicy,
    GatePolicy,
    MaintenancePolicy,
    MembershipPolicy,
    RolloutPolicy,
    export,
    log,
)
from .model import Candidate, Change, Claim, Cluster, Field, Member, Reference, Snapshot, quorum
from .settings import SettingsError

__all__ = [
    "AdoptionPolicy",
    "Candidate",
    "Change",
    "Claim",
    "Cluster",
    "Decision",
    "DiscoveryPolicy",
    "DisowningPolicy",
    "Field",
    "GatePolicy",
    "MaintenancePolicy",
    "Member",
    "MembershipPolicy",
    "Reference",
    "RolloutPolicy",
    "SettingsError",
    "Snapshot",
    "actions",
    "builtin",
    "export",
    "log",
    "quorum",
]
