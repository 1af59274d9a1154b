import { disown, wait } from "../actions.js";
import { disowningPolicy } from "../hooks.js";
import { healthyVoters, isDisowned, isHealthy, isOwned, isVoter, secondsSince } from "../model.js";
import { duration } from "../settings.js";
import { ranked } from "./ranking.js";

/** @import { Member, Snapshot } from "../model.js" */

/** Disowns a member when too many are owned, when one has died, or to make way for its replacement. */
export const disowning = disowningPolicy({
  settings: {
    /** How long a member may be unhealthy before it is replaced. */
    unhealthyAfter: duration("5m"),
  },

  decide({ snapshot, settings }) {
    const { membershipConfirmed, replicas, disruptionsLeft } = snapshot.cluster;
    if (!membershipConfirmed) {
      return wait("nobody is disowned without a quorum");
    }
    const owned = leastWantedFirst(snapshot, settings.unhealthyAfter);
    if (owned.length > replicas) {
      return disown(owned[0].name, `${owned.length} members are owned and ${replicas} wanted`);
    }
    const dead = owned.find((member) => isDead(snapshot, member, settings.unhealthyAfter));
    if (dead && dead.replace === undefined && disruptionsLeft === 0) {
      return wait(`${dead.name} is dead, but this hour's disruptions are spent`);
    }
    if (dead) {
      return disown(dead.name, `it is dead (${dead.problem ?? "unhealthy"})`);
    }
    const marked = owned.find((member) => member.replace !== undefined);
    if (!marked) {
      return wait("every owned member is wanted");
    }
    const isComplete = owned.length === replicas && !snapshot.members.some(isDisowned);
    if (isComplete && owned.every((member) => isVoter(member) && isHealthy(member))) {
      return disown(marked.name, `it must be replaced (${marked.replace})`);
    }
    return wait(`${marked.name} is replaced once the other members have settled`);
  },
});

/** Of equals, the youngest comes first. @param {Snapshot} snapshot @param {number} unhealthyAfter */
function leastWantedFirst(snapshot, unhealthyAfter) {
  const owned = snapshot.members.filter(isOwned);
  return ranked(owned, (member) => {
    const zoneSize = owned.filter((other) => other.zone === member.zone).length;
    const nodeSize = owned.filter((other) => other.node === member.node).length;
    const ailing = [isDead(snapshot, member, unhealthyAfter), !isVoter(member), !isHealthy(member)];
    return [member.replace !== undefined, ...ailing, !member.leader, member.outdated, zoneSize, nodeSize];
  }).reverse();
}

/** @param {Snapshot} snapshot @param {Member} member @param {number} unhealthyAfter */
function isDead(snapshot, member, unhealthyAfter) {
  if (member.health !== "unhealthy") {
    return false;
  }
  if (member.problem === "data-lost" || member.replace !== undefined) {
    return true;
  }
  // Time spent in an outage of the majority is not held against a member.
  const since = Math.max(member.healthSince, snapshot.cluster.availableSince ?? snapshot.now);
  const isOverdue = secondsSince(snapshot, since) >= unhealthyAfter;
  const isBetweenPods = member.problem === "no-pod" || member.problem === "stopping";
  return isOverdue && !isBetweenPods && !mayBeTheSpec(snapshot, member);
}

/**
 * If a new spec broke it, a successor would break too, and its data is needed for the revert.
 * @param {Snapshot} snapshot
 * @param {Member} member
 */
function mayBeTheSpec(snapshot, { onTrial, outdated, problem = "" }) {
  if (!onTrial || ["node-lost", "volume-missing", "corrupt"].includes(problem)) {
    return false;
  }
  if (["crash-loop", "unreachable"].includes(problem)) {
    return outdated || healthyVoters(snapshot).every((voter) => voter.outdated);
  }
  return true;
}
