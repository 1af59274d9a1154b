// What `quorate policy build` has Node.js run, in the project's folder.

import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";

const [wit, output, version] = process.argv.slice(1);
const tool = "@bytecodealliance/componentize-js";

try {
  import.meta.resolve(tool);
} catch {
  console.error(`error: componentize-js is not installed: run \`npm install --save-dev ${tool}@${version}\``);
  process.exit(1);
}

try {
  const { componentize } = await import(tool);
  const { component } = await componentize({
    sourcePath: resolve("sdk/component.js"),
    witWorld: readFileSync(wit, "utf8"),
    worldName: "module",
    disableFeatures: ["stdio", "random", "clocks", "http", "fetch-event"],
  });
  writeFileSync(output, component);
} catch (error) {
  console.error(`error: ${error instanceof Error ? error.message : error}`);
  process.exit(1);
}
