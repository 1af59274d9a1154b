import { addLearner, promote, retire, transferLeadership, wait } from "../actions.js";
import { membershipPolicy } from "../hooks.js";
import {
  healthyVoters,
  isDisowned,
  isDue,
  isHealthy,
  isJoining,
  isOnCordonedNode,
  isOwned,
  isVoter,
  quorum,
} from "../model.js";
import { ranked } from "./ranking.js";

/** @import { Member, Snapshot } from "../model.js" */

/**
 * Changes membership one member at a time, always through a learner. A dead voter goes before its successor is added,
 * and a live one after its successor is promoted.
 */
export const membership = membershipPolicy({
  settings: {},

  decide({ snapshot }) {
    const { cluster, members } = snapshot;
    const voters = members.filter(isVoter).length;
    const healthy = healthyVoters(snapshot).length;
    const owned = members.filter(isOwned).length;
    const mostMembers = cluster.replicas + Number(cluster.roomForSpare);
    if (!cluster.membershipConfirmed || healthy < quorum(voters)) {
      return wait("membership cannot change without a quorum");
    }
    const disowned = members.filter(isDisowned);
    const idle = disowned.find((member) => !isVoter(member) || member.health === "unhealthy");
    if (idle) {
      return retireOrHandOver(snapshot, idle, "it is disowned and casts no vote");
    }
    const [leaving] = ranked(disowned, (member) => [isHealthy(member), member.leader]);
    if (leaving) {
      const healthyLeft = healthy - Number(isHealthy(leaving));
      const keepsItsSize = healthyLeft + 1 >= mostMembers;
      const keepsQuorum = healthyLeft >= quorum(voters - 1);
      if (keepsItsSize && keepsQuorum) {
        return retireOrHandOver(snapshot, leaving, "it is disowned and enough healthy voters remain");
      }
    }
    const joining = members.find(isJoining);
    if (joining?.role === "learner" && isOwned(joining) && isHealthy(joining)) {
      return promote(joining.name, "it has caught up");
    }
    if (joining) {
      return wait(`${joining.name} has yet to start and catch up`);
    }
    const needsMember = owned < cluster.replicas;
    const isSafeToAdd = healthy === voters || healthy >= quorum(voters + 1);
    const hasRoom = members.length < mostMembers;
    if (needsMember && !isSafeToAdd) {
      return wait("too few voters are healthy to add another");
    }
    if (needsMember && hasRoom) {
      return addLearner(`${owned} members are owned and ${cluster.replicas} wanted`);
    }
    return wait(members.length > owned ? "too few voters are healthy to retire one" : "membership is complete");
  },
});

/** @param {Snapshot} snapshot @param {Member} leaving @param {string} reason */
function retireOrHandOver(snapshot, leaving, reason) {
  if (!leaving.leader) {
    return retire(leaving.name, reason);
  }
  const heirs = healthyVoters(snapshot).filter(isOwned);
  const [heir] = ranked(heirs, (voter) => [isDue(voter), isOnCordonedNode(snapshot, voter.name)]);
  if (heir && (!isDue(heir) || snapshot.cluster.disruptionsLeft > 0)) {
    return transferLeadership(heir.name, `${leaving.name} is about to be retired`);
  }
  return wait(`nobody can take over from the leader ${leaving.name} yet`);
}
