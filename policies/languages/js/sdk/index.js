// Write a policy for the Quorate etcd operator.
//
// `quorate policy upgrade` replaces the files in this folder, so keep your own code outside it.

export * as actions from "./actions.js";
export * as builtin from "./builtin/index.js";
export * from "./hooks.js";
export * from "./model.js";
export * as setting from "./settings.js";
export { SettingsError } from "./settings.js";
