// What is known about Pi's own tools. They cut their output for a model's eyes, and a script must get all of it.
// It goes by a tool's name and by what its result reports, so it also holds for a tool that an extension wraps.
import type { ToolSpec } from "../../api/tool.ts";
import { isObject } from "../../base/json.ts";
import { spellOutNullable } from "../../catalog/values.ts";
import type { Fetched, ToolCall, ToolKnowledge } from "../../extensions/codemode/calls/knowledge.ts";
import { fetchEdit, fetchWrite } from "./changes.ts";
import { faultIn } from "./errors.ts";
import { fetchListing, LISTINGS } from "./listings/index.ts";
import { findPath, resolvePath } from "./paths.ts";
import { fetchWhole } from "./plain.ts";
import { fetchFile } from "./read.ts";
import { fetchCommand } from "./shell.ts";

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
  ["bash", fetchCommand],
  ["powershell", fetchCommand],
  ["edit", fetchEdit],
  ["write", fetchWrite],
  ...Object.keys(LISTINGS).map((name) => [name, fetchListing] as const),
]);

const COMMAND_RESULT = {
  type: "object",
  properties: { output: { type: "string" }, exit_code: { type: "number" } },
  required: ["output", "exit_code"],
};

/** Drops what is only true of a direct call: the cuts, the paging and the default limits. */
function forScripts(tool: ToolSpec): ToolSpec {
  if (!FETCHERS.has(tool.name)) return tool;
  const sentences = tool.description?.split(/(?<=\.) +/).filter((sentence) => !/truncat|\boffset\b/i.test(sentence));
  const { properties } = isObject(tool.parameters) ? tool.parameters : {};
  const isListing = tool.name in LISTINGS && isObject(properties) && "limit" in properties;
  const isCommand =
    FETCHERS.get(tool.name) === fetchCommand && JSON.stringify(tool.outputSchema ?? {}).includes('"exit_code"');
  return {
    ...tool,
    annotations:
      tool.name === "read" || tool.name in LISTINGS ? { ...tool.annotations, readOnlyHint: true } : tool.annotations,
    description: [...(sentences ?? []), ...(isListing ? ['Gives a row on each line, or "".'] : [])].join(" "),
    parameters: isListing
      ? {
          ...(tool.parameters as object),
          properties: { ...properties, limit: { ...(properties.limit as object), description: "Default: all" } },
        }
      : tool.parameters,
    outputSchema: isCommand ? COMMAND_RESULT : tool.outputSchema,
  };
}

export const piTools: ToolKnowledge = {
  forScripts,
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
