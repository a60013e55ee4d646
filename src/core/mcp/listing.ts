// What a server offers, and how one such list stands to the next.
import { isDeepStrictEqual } from "node:util";
import type { JsonObject } from "../../base/json.ts";
import type { Prompt, ServerTool } from "./read-lists.ts";

export type { Prompt, ServerTool };

export interface Listing {
  tools: readonly ServerTool[];
  prompts: readonly Prompt[];
  hasResources: boolean;
  instructions?: string;
  /** What the server says that it is for. */
  description?: string;
}

/** As JSON, in which form it is kept. The order of keys need not hold from one list to the next. */
function isSame(one: unknown, other: unknown): boolean {
  const [first, second] = [JSON.stringify(one), JSON.stringify(other)];
  return (
    first === second || (first.length === second.length && isDeepStrictEqual(JSON.parse(first), JSON.parse(second)))
  );
}

/** Whatever is as it was in `before` is the same object, so that a tool, the tools or the listing compare by `===`. */
export function carriedOver(next: Listing, before: Listing | undefined): Listing {
  if (!before) return next;
  const known = new Map(before.tools.map((tool) => [tool.name, tool]));
  const tools = next.tools.map((tool) => {
    const old = known.get(tool.name);
    return old && isSame(tool, old) ? old : tool;
  });
  if (tools.length !== known.size || tools.some((tool) => tool !== known.get(tool.name))) return { ...next, tools };
  return isSame({ ...next, tools: [] }, { ...before, tools: [] }) ? before : { ...next, tools: before.tools };
}

/** Whether a call that was checked and approved by what was kept of a tool means the same to the live one. */
export function stillFits(args: JsonObject, kept: ServerTool, live: ServerTool): boolean {
  const [before, now] = [kept, live].map(({ annotations, inputSchema: { properties, required, ...rules } = {} }) => ({
    annotations,
    rules,
    given: Object.keys(args).map((key) => ({ ...Object(properties)[key], description: key in Object(properties) })),
    missing: [required ?? []].flat().filter((key) => !Object.hasOwn(args, String(key))),
  }));
  return isSame(before, now);
}
