import { adopt, keep, refuse } from "../actions.js";
import { adoptionPolicy } from "../hooks.js";

/** Uses an object only if it is the claimant's own by UID, provably was, or is part of the spec's source. */
export const adoption = adoptionPolicy({
  settings: {},

  decide({ snapshot, claim: { claimant, candidate } }) {
    if (candidate.owner?.uid === claimant.uid) {
      return keep(`it belongs to ${claimant.name}`);
    }
    if (candidate.fromSource) {
      return adopt("it is part of the source that the spec names");
    }
    if (candidate.owner && candidate.ownerExists) {
      return refuse(`it belongs to ${candidate.owner.kind} ${candidate.owner.name}`);
    }
    if (candidate.incarnation === undefined) {
      return refuse("nothing shows that it was made for this cluster");
    }
    if (candidate.incarnation !== snapshot.cluster.incarnation) {
      return refuse(`it was left by an earlier cluster of this name (incarnation ${candidate.incarnation})`);
    }
    if (claimant.kind === "EtcdMember" && candidate.member !== claimant.name) {
      return refuse("it was made for another member");
    }
    return adopt("it was made for this very cluster and has lost its owner");
  },
});
