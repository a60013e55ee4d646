// MCP results as real servers send them: made exact on their way to a script, and brief on their way to the output.
import { isDeepStrictEqual } from "node:util";
import { mcpPayloadSchema, type ToolSpec } from "../api/tool.ts";
import { type ImageBlock, type McpResult, PACKING, payloadOf, textOf, textsOf } from "../base/content.ts";
import { imageIn } from "../base/images.ts";
import { isObject, type JsonObject, tryParseExactJson } from "../base/json.ts";

export type Show = (image: ImageBlock) => void;

const MAX_INTEGER = 2 ** 64;
const ENVELOPE = new Set(["content", "structuredContent", "isError", "_meta"]);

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

const isResult = (tree: JsonObject): tree is JsonObject & { content: unknown[] } =>
  Array.isArray(tree.content) && Object.keys(tree).every((key) => ENVELOPE.has(key));

/** The blocks that say more than the structured content does. */
function furtherBlocks(content: unknown[], structured: unknown): unknown[] {
  const shown = [structured, ...(isObject(structured) ? Object.values(structured) : [])];
  const isShown = (value: unknown) => value !== undefined && shown.some((each) => isDeepStrictEqual(each, value));
  const isText = (block: unknown) => isObject(block) && block.type === "text";
  const texts = textsOf(content.filter(isText));
  if (isShown(content)) return [];
  if (isShown(texts) || isShown(texts.map(tryParseExactJson))) return content.filter((block) => !isText(block));
  const repeats = (text: string) => isShown(text) || isShown(tryParseExactJson(text));
  return content.filter((block) => !isText(block) || !repeats(textOf([block])));
}

function brief(result: JsonObject & { content: unknown[] }, show: Show): JsonObject {
  const { content, ...rest } = result;
  const blocks = rest.structuredContent == null ? content : furtherBlocks(content, rest.structuredContent);
  if (blocks.length === 0 && content.length > 0) return rest;
  const shown = blocks.map((block) => {
    const image = imageIn(block);
    if (image) show(image);
    return image ? { type: "image", shown: true } : block;
  });
  return { ...result, content: shown };
}

/** A printed value in which each result has its data once, and its images go to `show`. Only what changes is copied. */
export function withBriefResults(tree: unknown, show: Show): unknown {
  if (typeof tree !== "object" || tree === null) return tree;
  const fields = (isObject(tree) && isResult(tree) ? brief(tree, show) : tree) as JsonObject;
  let copy: JsonObject | undefined;
  for (const key of Array.isArray(fields) ? fields.keys() : Object.keys(fields)) {
    const field = withBriefResults(fields[key], show);
    if (Object.is(field, fields[key])) continue;
    copy ??= (Array.isArray(fields) ? [...fields] : { ...fields }) as JsonObject;
    copy[key] = field;
  }
  return copy ?? fields;
}
