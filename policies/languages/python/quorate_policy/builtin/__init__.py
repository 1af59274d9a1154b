"""The built-in policies, to inherit from.

They decide as those in Rust do, but lack the settings `windows`, `slowDiskAbove` and `leaderAvoidsCordonedNodes`.
"""

from .adoption import Adoption
from .discovery import Discovery
from .disowning import Disowning
from .maintenance import Maintenance
from .membership import Membership
from .rollout import Rollout

__all__ = ["Adoption", "Discovery", "Disowning", "Maintenance", "Membership", "Rollout"]
