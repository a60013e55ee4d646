// MCP results on their way to a script: their integers made exact, and marked with how their data is packed.
import { mcpPayloadSchema, type ToolSpec } from "../api/tool.ts";
import { type McpResult, PACKING, payloadOf, textOf } from "../base/content.ts";
import { isObject, type JsonObject, tryParseExactJson } from "../base/json.ts";

const MAX_INTEGER = 2 ** 64;

const mayBeRounded = (value: unknown): boolean =>
  typeof value === "number"
    ? Math.abs(value) > Number.MAX_SAFE_INTEGER
    : typeof value === "object" && value !== null && Object.values(value).some(mayBeRounded);

/** By the double that it rounds to, each long integer in a text. `null` where two round alike. */
function integersIn(text: string): Map<number, string | null> {
  const found = new Map<number, string | null>();
  for (const [digits] of text.matchAll(/(?<![\d.])[1-9]\d{15,}(?!\d|\.\d)/g)) {
    found.set(Number(digits), found.has(Number(digits)) && found.get(Number(digits)) !== digits ? null : digits);
  }
  return found;
}

/** A client that reads JSON with doubles has rounded the structured content, while the text still has every digit. */
function withExactIntegers({ content, structuredContent }: McpResult): unknown {
  const integers = integersIn(textOf(content));
  const restore = (value: unknown, twin: unknown): unknown => {
    if (!mayBeRounded(value)) return value;
    if (typeof value !== "number") {
      const entries = Object.entries(value as object);
      // The text often holds only what a wrapper's one field does.
      const twinOf = (key: string) => (twin as JsonObject | undefined)?.[key] ?? (entries.length === 1 && twin);
      const restored = entries.map(([key, item]) => [key, restore(item, twinOf(key))]);
      return Array.isArray(value) ? restored.map(([, item]) => item) : Object.fromEntries(restored);
    }
    if (typeof twin !== "object" && Number(twin) === value) return twin;
    const digits = integers.get(Math.abs(value));
    if (digits) return tryParseExactJson(value < 0 ? `-${digits}` : digits);
    // It must not pass for the id that it was. Anything larger is a measure.
    return Math.abs(value) > MAX_INTEGER ? value : `${value} (rounded)`;
  };
  return restore(structuredContent, payloadOf({ content }));
}

/** `sendsLists`: whether the tool is known to send a list as one block for each item. */
export function forScript(result: McpResult, tool: ToolSpec, sendsLists = false): McpResult {
  const schema = mcpPayloadSchema(tool);
  const isWrapped = isObject(schema) && schema["x-fastmcp-wrap-result"] === true;
  const packing = result.isError ? undefined : isWrapped ? "wrapper" : sendsLists ? "blocks" : undefined;
  const isRounded = !tool.takesExactIntegers && mayBeRounded(result.structuredContent);
  return {
    ...result,
    ...(isRounded && { structuredContent: withExactIntegers(result) }),
    ...(packing && { [PACKING]: packing }),
  };
}
