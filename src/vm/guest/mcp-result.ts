// Lets a script use an MCP result without knowing its envelope, and notes what the script missed in it.

import { type McpResult, PACKING, payloadOf, textOf } from "../../base/content.ts";
import { tryParseJson } from "../../base/json.ts";
import { clip } from "../../base/text.ts";
import { noteRead } from "./fields.ts";
import { lent, refuse } from "./host.ts";
import { setPrototypeOf } from "./intrinsics.ts";
import type { Wait } from "./waits.ts";

/** The envelope's optional fields, and names that the language looks for on any object. */
const NOT_PAYLOAD = new Set<unknown>(["content", "structuredContent", "isError", "_meta", "then", "toJSON"]);

/** The worker looks for large integers, which would take the engine longer than the parsing. */
const tryParseExactly = (text: string): unknown => tryParseJson(lent.quoteLargeIntegers(text) || text);

export function asMcpResult(result: McpResult, wait: Wait): McpResult {
  const failed = result.isError === true;
  const { content, structuredContent } = result;
  const envelope = { content, structuredContent, [PACKING]: result[PACKING] };
  delete result[PACKING];
  let parsed: { payload: unknown } | undefined;
  const payload = () => {
    parsed ??= { payload: payloadOf(envelope, tryParseExactly) };
    return parsed.payload;
  };
  const fields = () => (typeof payload() === "object" && payload()) as Record<string | symbol, unknown> | false | null;

  // These read the result itself, which counts as a look at one that failed.
  const methods = {
    json() {
      const { content } = result;
      if (payload() !== undefined) return payload();
      return refuse({ what: "noPayload", label: wait.label, failed, start: clip(textOf(content), 200) });
    },
    toString: () => textOf(result.content),
  };

  function readThrough(field: string | symbol): unknown {
    const data = fields();
    const found = !!data && field in data;
    if (!found && field === "result" && envelope[PACKING] === "wrapper") return payload();
    if (!failed) noteRead(wait, field, found);
    const value = found ? data[field] : undefined;
    return typeof value === "function" ? value.bind(data) : value;
  }

  const isOwnBusiness = (field: string | symbol) =>
    field in methods || NOT_PAYLOAD.has(field) || field === Symbol.toStringTag;
  return setPrototypeOf(
    result,
    new Proxy(setPrototypeOf({}, methods), {
      get: (target, field) => (isOwnBusiness(field) ? target[field] : readThrough(field)),
      has: (target, field) => (isOwnBusiness(field) ? field in target : field in (fields() || target)),
      getPrototypeOf: () => Object.prototype,
    }),
  );
}
