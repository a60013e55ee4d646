// The TypeScript type of a value, with nothing of the value in it.
import { isMcpTool, type ToolSpec } from "../api/tool.ts";
import { type McpResult, payloadOf, textOf } from "../base/content.ts";
import { isObject, type JsonObject } from "../base/json.ts";
import { certainFields, type KeyRule, likelyFields, type Position } from "./keys.ts";

const MAX_DEPTH = 4;
const MAX_FIELDS = 30;
const SAMPLED_ITEMS = 20;
const MAX_CHARS = 900;
const SAMPLED_PROSE_CHARS = 4000;
const MAX_PATTERN_CHARS = 60;

export const propertyName = (key: string): string => (/^[A-Za-z_$][\w$]*$/.test(key) ? key : JSON.stringify(key));

export const arrayOf = (type: string): string => (/^(\w+|\{[^|&]*\})(\[\])*$/.test(type) ? `${type}[]` : `(${type})[]`);

function shapeOfObjects(objects: JsonObject[], depth: number, rule: KeyRule, position: Position): string {
  if (depth === 0) return "object";
  const keys = [...new Set(objects.flatMap((object) => Object.keys(object).slice(0, 2 * MAX_FIELDS)))];
  const valuesOf = (key: string) => objects.filter((object) => Object.hasOwn(object, key)).map((object) => object[key]);
  const names = rule(keys, objects, position);
  const types = names.map((key) => shapeOfAll(valuesOf(key), depth - 1, rule));
  const isTable =
    names.length > 3 && new Set(types).size === 1 && (names.length > MAX_FIELDS || types[0]?.startsWith("{"));
  if (keys.length > 0 && (isTable || 2 * names.length <= keys.length - 1)) {
    return `Record<string, ${shapeOfAll(keys.flatMap(valuesOf).slice(0, SAMPLED_ITEMS), depth - 1, rule)}>`;
  }
  const fields = names.slice(0, MAX_FIELDS).map((key, index) => {
    return `${propertyName(key)}${valuesOf(key).length < objects.length ? "?" : ""}: ${types[index]}`;
  });
  if (fields.length < keys.length) fields.push("[key: string]: unknown");
  return fields.length > 0 ? `{ ${fields.join("; ")} }` : "{}";
}

/** One type that covers all of `values`. */
function shapeOfAll(values: unknown[], depth: number, rule: KeyRule, position: Position = "value"): string {
  const objects = values.filter(isObject);
  const arrays = values.filter(Array.isArray);
  const simple = values.filter((value) => value === null || typeof value !== "object");
  const types = new Set(simple.map((value): string => (value === null ? "null" : typeof value)));
  if (objects.length > 0) types.add(shapeOfObjects(objects, depth, rule, position));
  if (arrays.length > 0) {
    const items = arrays.flatMap((array) => array.slice(0, SAMPLED_ITEMS)).slice(0, 2 * SAMPLED_ITEMS);
    types.add(arrayOf(shapeOfAll(depth > 0 ? items : [], items.some(Array.isArray) ? depth - 1 : depth, rule, "item")));
  }
  return [...types].join(" | ") || "unknown";
}

/** As deep as fits in a few lines. */
function fittingShape(values: unknown[], rule: KeyRule): string {
  for (let depth = MAX_DEPTH; ; depth--) {
    const shape = shapeOfAll(values, depth, rule, "whole");
    if (shape.length <= MAX_CHARS || depth === 1) return shape;
  }
}

export const shapeOf = (value: unknown): string => fittingShape([value], likelyFields);

/** The shape for an error or a note, which must say how to reach the data. */
export function explainMcpResult(result: McpResult): string {
  const payload = payloadOf(result);
  return payload === undefined
    ? shapeOf({ content: result.content })
    : `an MCP result whose json() is ${shapeOf(payload)}`;
}

/** The punctuation that most lines of a text share, with `a` for each run of words. */
function linePattern(text: string): string | undefined {
  const lines = text.slice(0, SAMPLED_PROSE_CHARS).split("\n").filter(Boolean);
  const patterns = lines.map((line) => line.replace(/[^-:;,|=#()[\] \t](?:[ -]?[^-:;,|=#()[\] \t])*/g, "a"));
  const [most = []] = [...Map.groupBy(patterns, String).values()].sort((a, b) => b.length - a.length);
  const [pattern = ""] = most;
  const isTelling = most.length > 2 && 2 * most.length > lines.length && /[^a\s]/.test(pattern);
  return isTelling && pattern.length <= MAX_PATTERN_CHARS ? pattern : undefined;
}

function shapeOfProse(result: McpResult): string {
  const blocks: unknown[] = Array.isArray(result.content) ? result.content : [];
  if (blocks.some((block) => isObject(block) && block.type === "image"))
    return "McpResult /* has an image: return the result to see it */";
  const pattern = linePattern(textOf(blocks));
  const lines = pattern ? `, in lines like ${JSON.stringify(pattern)}` : "";
  return `McpResult /* prose, not JSON${lines}: print String(result) beside your own result */`;
}

/** The type of a tool's results, and the same without any key that may be data. */
export function shapeOfResults(
  tool: ToolSpec,
  results: unknown[],
  sendsLists: boolean,
): { shape: string; lasting: string } {
  const isMcp = isMcpTool(tool);
  const payloads = isMcp ? results.map((result) => payloadOf(result as McpResult)) : results;
  const values = payloads.filter((value) => value !== undefined).map((value) => (sendsLists ? [value].flat() : value));
  const write = (rule: KeyRule) => {
    if (values.length === 0) return shapeOfProse(results[0] as McpResult);
    return isMcp ? `McpResult<${fittingShape(values, rule)}>` : fittingShape(values, rule);
  };
  return { shape: write(likelyFields), lasting: write(certainFields(`${tool.name} ${tool.description}`)) };
}
