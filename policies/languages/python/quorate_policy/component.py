"""What `quorate policy build` makes a module of. It joins policy.py to the bindings that componentize-py generates.

This file's top level runs while the module is built, and each call starts from the memory that it leaves.
"""

import importlib
import importlib.util
import io
import json
import os
import sys
import traceback
from typing import Any

from . import probe, settings
from .actions import Decision
from .hooks import EXPORTED, GatePolicy
from .model import Candidate, Change, Claim, Cluster, Field, Member, Reference, Snapshot

# The first of each is what goes with a failure.
ACTIONS = {
    "adoption": ["refuse", "keep", "adopt"],
    "discovery": ["wait", "dial"],
    "disowning": ["wait", "disown"],
    "membership": ["wait", "add-learner", "promote", "retire", "transfer-leadership"],
    "rollout": ["wait", "restart", "transfer-leadership"],
    "maintenance": ["wait", "defragment", "compact", "disarm", "transfer-leadership"],
    "gate": ["hold", "allow"],
}
# The host keeps less than this of a reason or a log, and refuses an answer that is much longer.
MOST_CHARACTERS = 5000

Err = importlib.import_module("componentize_py_types").Err
SDK = os.path.dirname(__file__) + "/"
PROJECT = os.path.dirname(os.path.dirname(__file__)) + "/"


def marked(kind: str, text: str) -> str:
    return f"\0quorate:{kind}\0{text[:MOST_CHARACTERS]}"


# A call to the system traps, and cannot be caught. The host then finds this in memory.
TRAP_MESSAGE = marked(
    "panic",
    "it used the clock, a file or the network, or imported in a function: use snapshot.now, and import at the top\0",
)


def explain(error: BaseException) -> str:
    """With the author's last line on the way to it."""
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    own = [f"{file.removeprefix(PROJECT)}:{line}: " for file, line in places if is_authors(file)]
    return f"{own[-1] if own else ''}{type(error).__name__}: {error}"


def is_authors(file: str) -> bool:
    return file.startswith(PROJECT) and not file.startswith(SDK)


def labelled(record: Any) -> dict[str, Any]:
    return {**vars(record), "labels": dict(record.labels), "annotations": dict(record.annotations)}


def to_member(member: Any) -> Member:
    fields = labelled(member)
    fields["id"] = None if member.id is None else f"{member.id:016x}"
    for name in ("role", "ownership", "health"):
        fields[name] = fields[name].name.lower()
    return Member(**fields)


def to_snapshot(snapshot: Any) -> Snapshot:
    members = [to_member(member) for member in snapshot.members]
    return probe.watch(Snapshot(snapshot.now, Cluster(**labelled(snapshot.cluster)), members, dict(snapshot.facts)))


def to_claim(claim: Any) -> Claim:
    candidate = claim.candidate
    owner = candidate.owner and Reference(**vars(candidate.owner))
    fields = vars(candidate) | {"labels": dict(candidate.labels), "owner": owner}
    return Claim(Reference(**vars(claim.claimant)), Candidate(**fields))


def to_change(change: Any) -> Change:
    return Change(**vars(change) | {"fields": [Field(**vars(field)) for field in change.fields]})


class Hook:
    name: str
    bindings: Any

    def policy(self, text: str) -> Any:
        return settings.read(EXPORTED[self.name], json.loads(text))

    def validate_settings(self, text: str) -> None:
        try:
            policy = self.policy(text)
            policy.validate()
            # wanted-facts cannot return an error, so it is tried here, where one can be reported.
            if isinstance(policy, GatePolicy):
                policy.wanted_facts()
        except settings.SettingsError as error:
            raise Err(str(error)[:MOST_CHARACTERS]) from None
        except BaseException as error:  # noqa: BLE001
            raise Err(explain(error)[:MOST_CHARACTERS]) from None

    def wanted_facts(self, text: str) -> list[str]:
        return [str(fact) for fact in self.policy(text).wanted_facts()]

    def decide(self, snapshot: Any, *arguments: Any) -> Any:
        *question, text = arguments
        if self.name == "adoption":
            question = [to_claim(*question)]
        elif self.name == "gate":
            question = [to_change(*question)]
        sys.stdout = sys.stderr = log = io.StringIO()
        try:
            answer = self.encode(self.policy(text).decide(to_snapshot(snapshot), *question))
        except BaseException as error:  # noqa: BLE001
            passive: Any = ACTIONS[self.name][0]
            answer = self.encode(Decision(passive, ""))
            answer.reason = marked("panic", explain(error))
        if log.getvalue():
            answer.reason += marked("log", log.getvalue())
        return answer

    def encode(self, decision: object) -> Any:
        """The bindings would trap on a wrong type, so each is checked here."""
        if not isinstance(decision, Decision):
            raise TypeError(f"decide returned {decision!r}: return one of quorate_policy.actions")
        if decision.action not in ACTIONS[self.name]:
            raise TypeError(f"the {self.name} hook cannot answer {decision.action}, only {ACTIONS[self.name]}")
        # A reason may quote what a tenant wrote, which must not pass for a marker.
        reason = str(decision.reason).replace("\0", "\\0")[:MOST_CHARACTERS]
        if self.name == "adoption":
            return self.bindings.Decision(self.bindings.Action[decision.action.upper()], reason)
        if self.name == "gate":
            until = None if decision.until is None else max(int(decision.until), 0)
            return self.bindings.Decision(self.bindings.Action[decision.action.upper()], reason, until)
        action = getattr(self.bindings, "Action_" + decision.action.title().replace("-", ""))
        if decision.action in ("wait", "add-learner", "compact"):
            return self.bindings.Decision(action(), reason)
        if decision.action == "dial":
            return self.bindings.Decision(action([name_of(member) for member in decision.members]), reason)
        return self.bindings.Decision(action(name_of(decision.member)), reason)


def name_of(member: object) -> str:
    if not isinstance(member, str):
        raise TypeError(f"an action takes a member's name, and was given a {type(member).__name__}")
    return member


importlib.import_module("policy")
for hook in ACTIONS:
    if importlib.util.find_spec(f"wit_world.exports.{hook}"):
        if hook not in EXPORTED:
            raise ImportError(
                f"pyproject.toml names the hook {hook}: put @export on a {hook.title()}Policy in policy.py"
            )
        # Once now, and not in every call.
        settings.describe(EXPORTED[hook])
        bindings = importlib.import_module(f"wit_world.exports.{hook}")
        globals()[hook.title()] = type(hook.title(), (Hook,), {"name": hook, "bindings": bindings})
sys.stdout = sys.stderr = io.StringIO()
