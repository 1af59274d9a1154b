// What a policy sees. Times are seconds since 1970, sizes are bytes, and undefined means that a value is not known.

/** @typedef {Record<string, string | undefined>} Pairs */

/**
 * One cluster at one moment.
 * @typedef {object} Snapshot
 * @property {number} now
 * @property {Cluster} cluster
 * @property {Member[]} members Oldest first.
 * @property {Pairs} facts Such as "operator.zone", "backup.time" and "platform.KEY".
 */

/**
 * @typedef {object} Cluster
 * @property {string} namespace
 * @property {string} name
 * @property {string} uid
 * @property {string} incarnation A random ID, made once. Unlike the UID, it survives a restore of the objects.
 * @property {Pairs} labels
 * @property {Pairs} annotations
 * @property {number} replicas What the spec asks for.
 * @property {string} version What the spec asks for.
 * @property {boolean} formed Whether the founding members have ever reached a quorum.
 * @property {number} [availableSince] Undefined while linearizable reads fail.
 * @property {boolean} membershipConfirmed Whether etcd confirmed the members' roles. If not, membership cannot change.
 * @property {boolean} roomForSpare Whether one member more than `replicas` may exist during a replacement.
 * @property {number} disruptionsLeft How many more that the spec did not ask for are allowed in this hour.
 * @property {number} [compactedRevision]
 */

/**
 * @typedef {object} Member
 * @property {string} name
 * @property {string} [id] In hexadecimal, as etcd prints it.
 * @property {number} created
 * @property {Pairs} labels
 * @property {Pairs} annotations
 * @property {"pending" | "learner" | "voter" | "removed"} role
 * @property {"owned" | "disowned" | "foreign"} ownership
 * @property {boolean} leader
 * @property {"healthy" | "unhealthy" | "unknown"} health
 * @property {number} healthSince
 * @property {string} [problem] Why it is not healthy, such as "crash-loop" or "data-lost".
 * @property {boolean} outdated Its Pod was made from an older spec.
 * @property {string} [replace] Why only a new member can take its place, such as "requested".
 * @property {boolean} onTrial It has not yet been healthy with its present Pod spec.
 * @property {boolean} restartable A restart would bring it back.
 * @property {string} [node]
 * @property {string} [zone]
 * @property {string} [version]
 * @property {number} [raftLag]
 * @property {number} [revision]
 * @property {number} [dbSize]
 * @property {number} [dbSizeInUse]
 * @property {number} [dbQuota]
 * @property {boolean} compacted History has been discarded since it was last defragmented.
 * @property {string[]} alarms "NOSPACE" or "CORRUPT".
 */

/** @typedef {{kind: string, name: string, uid: string}} Reference */
/** @typedef {{claimant: Reference, candidate: Candidate}} Claim */

/**
 * An object that exists already, such as a Pod or a PersistentVolumeClaim.
 * @typedef {object} Candidate
 * @property {string} kind
 * @property {string} name
 * @property {Pairs} labels
 * @property {Reference} [owner]
 * @property {boolean} ownerExists
 * @property {string} [incarnation] That of the cluster which it was made for.
 * @property {string} [member] The member that it was made for.
 * @property {boolean} fromSource It is part of the running cluster that the spec names for adoption.
 */

/**
 * Later releases may add kinds and causes.
 * @typedef {object} Change
 * @property {string} id
 * @property {string} kind "edit", "restart", "disown", "retire", "transfer-leadership" or "defragment".
 * @property {string} [member]
 * @property {string} cause "spec", "request", "policy" or "repair".
 * @property {string} [edit] If the cause is "spec": the edit's ID.
 * @property {{name: string, before?: string, after?: string}[]} fields The parts of the spec that differ.
 */

/** How many of so many voters make a majority. @param {number} voters */
export const quorum = (voters) => Math.floor(voters / 2) + 1;

/** @param {Member} member */
export const isHealthy = (member) => member.health === "healthy";

/** @param {Member} member */
export const isVoter = (member) => member.role === "voter";

/** Whether it counts as a replica. @param {Member} member */
export const isOwned = (member) => member.ownership === "owned" && member.role !== "removed";

/** Whether it is waiting to be retired. @param {Member} member */
export const isDisowned = (member) => member.ownership === "disowned" && member.role !== "removed";

/** Whether it is on its way to becoming a voter. @param {Member} member */
export const isJoining = (member) => member.role === "pending" || member.role === "learner";

/** Whether the spec wants it restarted or gone. @param {Member} member */
export const isDue = (member) => member.outdated || member.replace !== undefined || member.ownership === "disowned";

/** @param {Snapshot} snapshot */
export const healthyVoters = (snapshot) => snapshot.members.filter((member) => isVoter(member) && isHealthy(member));

/** @param {Snapshot} snapshot @param {number} then */
export const secondsSince = (snapshot, then) => Math.max(snapshot.now - then, 0);

/** @param {Snapshot} snapshot @param {string} name */
export const isOnCordonedNode = (snapshot, name) => snapshot.facts[`member.${name}.node.cordoned`] === "true";
