"""A discovery policy that asks the voters in one zone first. It is a twin of the Rust example same-zone."""

import json

from componentize_py_types import Err
from wit_world import exports
from wit_world.exports.discovery import Action_Dial, Action_Wait, Decision
from wit_world.imports.types import Health, Role, Snapshot


class Discovery(exports.Discovery):
    def decide(self, snapshot: Snapshot, subject: str | None, settings: str) -> Decision:
        zone = json.loads(settings).get("zone")
        if zone is None:
            zone = dict(snapshot.facts).get("operator.zone")
        voters = [
            member for member in snapshot.members if member.role == Role.VOTER and member.health == Health.HEALTHY
        ]
        if len(voters) > 1:
            voters = [voter for voter in voters if voter.name != subject]
        if not voters:
            return Decision(Action_Wait(), "no voter is healthy")
        voters.sort(key=lambda voter: zone is None or voter.zone != zone)
        return Decision(Action_Dial([voter.name for voter in voters]), "nearest first")

    def validate_settings(self, settings: str) -> None:
        for key, value in json.loads(settings).items():
            if key != "zone":
                raise Err(f"unknown field `{key}`, expected `zone`")
            if not isinstance(value, str | None):
                raise Err("`zone` must be a string")
