import { compact, defragment, disarm, transferLeadership, wait } from "../actions.js";
import { maintenancePolicy } from "../hooks.js";
import { healthyVoters, isDue } from "../model.js";
import { SettingsError, integer } from "../settings.js";
import { ranked } from "./ranking.js";

/** @import { Member, Snapshot } from "../model.js" */

/** With fewer voters, the cluster has no quorum while one is defragmented. */
const FEWEST_TO_SPARE_ONE = 3;
/** The least that the guard takes as a reason to defragment. */
const LOOSE_MEBIBYTES = 1;
const LOOSE_PERCENT = 10;

/** Defragments one member at a time, the leader last. Clears NOSPACE by compacting, defragmenting and disarming. */
export const maintenance = maintenancePolicy({
  settings: {
    /** A member is defragmented when that would free this much, and this share of its file. */
    minFreeMebibytes: integer(100),
    minFreePercent: integer(50),
    /** The share of the quota that must be free on every member before NOSPACE is disarmed. */
    headroomPercent: integer(10),
  },

  validate(settings) {
    requireWithin("minFreeMebibytes", settings.minFreeMebibytes, 1, 1_000_000);
    requireWithin("minFreePercent", settings.minFreePercent, 10, 100);
    requireWithin("headroomPercent", settings.headroomPercent, 1, 90);
  },

  decide({ snapshot, settings }) {
    const { cluster, members } = snapshot;
    if (!cluster.membershipConfirmed || healthyVoters(snapshot).length < members.length) {
      return wait("databases are left alone until every member is a healthy voter");
    }
    const full = members.find((member) => member.alarms.includes("NOSPACE"));
    if (full) {
      return makeRoom(snapshot, full, settings.headroomPercent);
    }
    if (members.length < FEWEST_TO_SPARE_ONE) {
      return wait("so small a cluster is defragmented only when it is full");
    }
    const due = members.filter((member) => frees(member, settings.minFreeMebibytes, settings.minFreePercent));
    return due.length > 0 ? defragmentOne(snapshot, due) : wait("no database needs care");
  },
});

/** @param {string} key @param {number} value @param {number} least @param {number} most */
function requireWithin(key, value, least, most) {
  if (value < least || value > most) {
    throw new SettingsError(`${key}: it must be from ${least} to ${most}`);
  }
}

/** @param {Snapshot} snapshot @param {Member} full @param {number} headroomPercent */
function makeRoom(snapshot, full, headroomPercent) {
  const { cluster, members } = snapshot;
  /** @param {Member} member */
  const hasHeadroom = ({ dbSize, dbQuota }) =>
    dbSize !== undefined && dbQuota !== undefined && dbSize <= share(dbQuota, 100 - headroomPercent);
  if (members.every(hasHeadroom)) {
    return disarm(full.name, "every member has room again");
  }
  if (members.some((member) => (member.revision ?? 0) > (cluster.compactedRevision ?? 0))) {
    return compact("the database is full");
  }
  if (members.length < FEWEST_TO_SPARE_ONE && cluster.replicas >= FEWEST_TO_SPARE_ONE) {
    return wait("no member can be spared for defragmenting until there are three voters");
  }
  const due = members.filter(isLoose);
  if (due.length > 0) {
    return defragmentOne(snapshot, due);
  }
  return wait("the database is full of live data: delete keys, or raise the quota");
}

/** @param {Snapshot} snapshot @param {Member[]} due */
function defragmentOne({ cluster, members }, due) {
  const [next] = ranked(due, (member) => [member.leader]);
  if (!next.leader || members.length === 1) {
    return defragment(next.name, "it has space to free");
  }
  const followers = members.filter((member) => !member.leader);
  const [heir] = ranked(followers, (member) => [wouldHandBack(member)]);
  if (heir && (!wouldHandBack(heir) || cluster.disruptionsLeft > 0)) {
    return transferLeadership(heir.name, `${next.name} is defragmented next`);
  }
  return wait("the leader is due, but this hour's disruptions are spent");
}

/** Handing over to such a member counts against the hour's disruptions. @param {Member} heir */
const wouldHandBack = (heir) => isDue(heir) || isLoose(heir);

/** @param {Member} member */
const isLoose = (member) => frees(member, LOOSE_MEBIBYTES, LOOSE_PERCENT);

/** @param {number} bytes @param {number} percent */
const share = (bytes, percent) => Math.floor(bytes / 100) * percent;

/** @param {Member} member @param {number} mebibytes @param {number} percent */
function frees({ compacted, dbSize, dbSizeInUse }, mebibytes, percent) {
  // After a compaction, the size in use is overstated.
  if (compacted) {
    return true;
  }
  if (dbSize === undefined || dbSizeInUse === undefined) {
    return false;
  }
  return dbSize - dbSizeInUse >= Math.max(mebibytes * 2 ** 20, share(dbSize, percent));
}
