"""Every hook in one module: five new projects, the same-zone example, and a gate that does what its settings say."""

import time
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Literal

import adoption  # noqa: F401
import discovery  # noqa: F401
import disowning  # noqa: F401
import maintenance  # noqa: F401
import membership  # noqa: F401
import rollout  # noqa: F401
from quorate_policy import Change, Decision, GatePolicy, Snapshot, actions, export, log


@dataclass
class Window:
    open_for: timedelta


@export
class Obedient(GatePolicy):
    mistake: Literal["none", "exception", "action", "clock", "flood"] = "none"
    windows: list[Window] = field(default_factory=list)

    def wanted_facts(self) -> list[str]:
        return ["latency"]

    def decide(self, snapshot: Snapshot, change: Change) -> Decision:
        log("asked about", change.fields[0].name)
        print(snapshot.members[0].id)
        if self.mistake == "exception":
            raise ValueError("on purpose")
        if self.mistake == "action":
            return actions.wait("no gate may")
        if self.mistake == "clock":
            time.time()
        if self.mistake == "flood":
            log("é" * 100_000)
        seconds = sum(window.open_for.total_seconds() for window in self.windows)
        return actions.hold(snapshot.facts.get("quote", "as told"), until=snapshot.now + int(seconds))
