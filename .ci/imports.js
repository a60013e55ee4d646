// Checks that imports run one way: each part of src/ may import itself and the parts listed for it.
import { globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path/posix";

const SANDBOX = ["base", "api", "vm", "catalog", "script", "sandbox"];
const MAY_IMPORT = {
  base: [],
  api: ["base"],
  vm: ["base"],
  catalog: ["base", "api"],
  script: ["base", "api", "vm", "catalog"],
  sandbox: SANDBOX,
  extensions: SANDBOX,
  core: [...SANDBOX, "extensions"],
  pi: [...SANDBOX, "extensions"],
  cli: [...SANDBOX, "extensions", "core"],
  "": [...SANDBOX, "extensions", "core"],
};

const partOf = (path) => (path.includes("/") ? path.split("/")[0] : "");

const problems = globSync("**/*.ts", { cwd: "src" }).flatMap((file) => {
  const part = partOf(file);
  const imports = readFileSync(join("src", file), "utf8").matchAll(/(?:from |import |import\()"([^"]+)"/g);
  return [...imports].flatMap(([, name]) => {
    const isAllowed = name.startsWith(".")
      ? !name.endsWith(".ts") || [part, ...MAY_IMPORT[part]].includes(partOf(join(dirname(file), name)))
      : part === "pi" || !name.startsWith("@earendil-works/");
    return isAllowed ? [] : `src/${file} may not import ${name}`;
  });
});

console.log(problems.join("\n") || "Imports run one way.");
process.exitCode = problems.length > 0 ? 1 : 0;
