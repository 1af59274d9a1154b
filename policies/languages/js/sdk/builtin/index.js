// The built-in policies, to delegate to.
//
// They decide as those in Rust do, but lack the settings `windows`, `slowDiskAbove` and `leaderAvoidsCordonedNodes`.

export { adoption } from "./adoption.js";
export { discovery } from "./discovery.js";
export { disowning } from "./disowning.js";
export { maintenance } from "./maintenance.js";
export { membership } from "./membership.js";
export { rollout } from "./rollout.js";
