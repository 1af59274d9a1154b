import { restart, transferLeadership, wait } from "../actions.js";
import { rolloutPolicy } from "../hooks.js";
import { isDue, isHealthy, isJoining, isOnCordonedNode, isOwned, secondsSince } from "../model.js";
import { duration } from "../settings.js";
import { ranked } from "./ranking.js";

/** @import { Member, Snapshot } from "../model.js" */

/** Restarts outdated members one at a time: the broken first, the leader last and after it has handed over. */
export const rollout = rolloutPolicy({
  settings: {
    /** How long every member must have been healthy before the next one restarts. */
    settleTime: duration("5s"),
  },

  decide({ snapshot, settings }) {
    const outdated = snapshot.members.filter((member) => member.outdated);
    const broken = outdated.find((member) => member.health === "unhealthy" && member.restartable && !member.leader);
    if (broken) {
      return restart(broken.name, "it is outdated and already down");
    }
    const staying = outdated.filter((member) => isOwned(member) && member.replace === undefined);
    const [next] = ranked(staying, (member) => [member.leader]);
    if (!next) {
      return wait("no member needs a restart");
    }
    const obstacle = findObstacle(snapshot, next, settings.settleTime);
    if (obstacle) {
      return wait(`${next.name} is outdated, but ${obstacle}`);
    }
    if (!next.leader || snapshot.members.length === 1) {
      return restart(next.name, "it is outdated and all members are healthy");
    }
    const heirs = snapshot.members.filter((member) => isOwned(member) && !isDue(member));
    const [heir] = ranked(heirs, (member) => [isOnCordonedNode(snapshot, member.name)]);
    if (!heir) {
      return wait(`no member is up to date to take over from ${next.name}`);
    }
    return transferLeadership(heir.name, `the leader ${next.name} is the last outdated member`);
  },
});

/**
 * Why no healthy member should restart now.
 * @param {Snapshot} snapshot
 * @param {Member} next
 * @param {number} settleTime
 */
function findObstacle(snapshot, next, settleTime) {
  const { cluster, members } = snapshot;
  const sick = members.find((member) => !isHealthy(member));
  if (sick) {
    return `${sick.name} is not healthy`;
  }
  if (!cluster.membershipConfirmed || members.length !== cluster.replicas || members.some(isJoining)) {
    return "membership is changing";
  }
  if (!next.restartable) {
    return "it might not come back";
  }
  const recent = members.find((member) => secondsSince(snapshot, member.healthSince) < settleTime);
  return recent && `${recent.name} has only just become healthy`;
}
