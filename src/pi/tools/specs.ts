// How Pi's own tools are declared to a script, which gets their data whole.
import type { ToolSpec } from "../../api/tool.ts";
import { isObject } from "../../base/json.ts";
import { SHELLS } from "./command-result.ts";
import { LISTINGS } from "./listings/index.ts";

const COMMAND_RESULT = {
  type: "object",
  properties: { output: { type: "string" }, exit_code: { type: "number" } },
  required: ["output", "exit_code"],
};

/** Drops what is only true of a direct call: the cuts, the paging and the default limits. */
export function forScripts(tool: ToolSpec): ToolSpec {
  const sentences = tool.description?.split(/(?<=\.) +/).filter((sentence) => !/truncat|\boffset\b/i.test(sentence));
  const { properties } = isObject(tool.parameters) ? tool.parameters : {};
  const isListing = tool.name in LISTINGS && isObject(properties) && "limit" in properties;
  const isCommand = SHELLS.includes(tool.name) && JSON.stringify(tool.outputSchema ?? {}).includes('"exit_code"');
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
