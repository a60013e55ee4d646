// Builds dist/. Plain JavaScript that needs only `dependencies`, since `pi install` runs it with nothing else installed.
// With --types it also writes the library's declarations, where TypeScript is there to do that.
import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const isInstalled = (name) => existsSync(join("node_modules", name));

// npm prepares a clone by a second install that inherits --global. That one fetches nothing into the clone, and
// replaces the folder that the first is still filling, so no script can mend it.
if (process.env.npm_config_global === "true" && !isInstalled("esbuild")) {
  console.error('npm cannot build a global install. Run: npm install --global "$(npm pack --silent git+GIT_URL)"');
  process.exit(1);
}
const { build } = await import("esbuild");

const forNode = {
  bundle: true,
  outdir: "dist",
  platform: "node",
  format: "esm",
  target: "node22",
  mainFields: ["module", "main"],
  // The engine, ripgrep and open find files beside their own. The others are loaded late, if at all, so bundling gains nothing.
  external: [
    "@jitl/*",
    "@modelcontextprotocol/*",
    "@vscode/ripgrep",
    "cross-spawn",
    "open",
    "undici",
    "write-file-atomic",
    "proper-lockfile",
    ...(isInstalled("typebox") ? [] : ["typebox"]),
  ],
};

/** One build for each way in, so that none loads what only another needs. */
const entry = (name, file) =>
  build({ ...forNode, entryPoints: { [name]: file }, splitting: true, chunkNames: `${name}-[name]-[hash]` });

for (const file of existsSync("dist") ? readdirSync("dist") : []) if (file !== "types") rmSync(join("dist", file));

/** Compiles the guest to a function from the worker's imports to its own exports, and loads that in a VM. */
async function vmImage() {
  const compile = async (file, options) =>
    (await build({ entryPoints: [file], bundle: true, write: false, ...options })).outputFiles[0].text;
  const guest = await compile("src/vm/guest/main.ts", {
    target: "es2024",
    minify: true,
    format: "iife",
    globalName: "guest",
  });
  const maker = await compile("src/vm/worker/make-image.ts", forNode);
  const input = `(function (hostImports) { "use strict"; ${guest} return guest; })`;
  writeFileSync("dist/make-image.js", maker);
  writeFileSync(
    "dist/vm.image",
    execFileSync(process.execPath, ["dist/make-image.js"], { input, maxBuffer: Infinity }),
  );
  rmSync("dist/make-image.js");
}

await Promise.all([
  entry("extension", "src/pi/extension.ts"),
  entry("index", "src/index.ts"),
  entry("codemode", "src/cli/bin.ts"),
  entry("worker", "src/vm/worker/main.ts"),
  entry("analyst", "src/script/analyst-worker.ts"),
]);
await vmImage();
copyFileSync("src/pi/entry.ts", "dist/pi-entry.ts");

if (process.argv.includes("--types") && isInstalled("typescript")) {
  rmSync("dist/types", { recursive: true, force: true });
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.types.json"], {
    stdio: "inherit",
  });
}
