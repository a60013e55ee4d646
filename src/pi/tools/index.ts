// What is known about Pi's own tools. They cut their output for a model's eyes, and a script must get all of it.
// It goes by a tool's name and by what its result reports, so it also holds for a tool that an extension wraps.
import { isObject } from "../../base/json.ts";
import { spellOutNullable } from "../../catalog/values.ts";
import type { Fetched, ToolCall, ToolKnowledge } from "../../extensions/codemode/calls/knowledge.ts";
import { fetchEdit, fetchWrite } from "./changes.ts";
import { SHELLS } from "./command-result.ts";
import { faultIn } from "./errors.ts";
import { fetchListing, LISTINGS } from "./listings/index.ts";
import { findPath, resolvePath } from "./paths.ts";
import { fetchWhole } from "./plain.ts";
import { fetchFile } from "./read.ts";
import { fetchCommand } from "./shell.ts";
import { forScripts } from "./specs.ts";

const speltOut = new WeakSet<object>();

/** Pi's validator ignores `nullable`, and would send "null" for null. It is compiled at a tool's first call. */
function fetchOther(call: ToolCall): Promise<Fetched> {
  const { parameters } = call.tool;
  if (isObject(parameters) && !speltOut.has(parameters)) {
    speltOut.add(parameters);
    spellOutNullable(parameters);
  }
  return fetchWhole(call);
}

const FETCHERS = new Map<string, (call: ToolCall) => Promise<Fetched>>([
  ["read", fetchFile],
  ...SHELLS.map((name) => [name, fetchCommand] as const),
  ["edit", fetchEdit],
  ["write", fetchWrite],
  ...Object.keys(LISTINGS).map((name) => [name, fetchListing] as const),
]);

export const piTools: ToolKnowledge = {
  forScripts: (tool) => (FETCHERS.has(tool.name) ? forScripts(tool) : tool),
  fetch: (call) => (FETCHERS.get(call.tool.name) ?? fetchOther)(call),
  faultIn,
  explainAbsent: (name) =>
    Object.hasOwn(LISTINGS, name)
      ? `Pi has ${name} off by default. Run a command in the shell instead, or have the user add "+${name}" to defaultTools in Pi's settings.`
      : undefined,
  fileOf(name, { path, content }, cwd) {
    if (typeof path !== "string" || (name !== "read" && name !== "write")) return undefined;
    return name === "write" ? { path: resolvePath(path, cwd), written: content } : { path: findPath(path, cwd) };
  },
};
