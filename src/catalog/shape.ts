// The TypeScript type of a value, with nothing of the value in it. The guest uses this too.
import { type McpResult, payloadOf } from "../base/content.ts";
import { isObject, type JsonObject } from "../base/json.ts";

const MAX_DEPTH = 4;
const MAX_FIELDS = 30;
const SAMPLED_ITEMS = 20;
const MAX_CHARS = 900;
/** Keys unlike this are data themselves: ids, paths, addresses. */
const FIELD_NAME = /^[@$]?[A-Za-z_][A-Za-z_-]{0,39}\d{0,3}[A-Za-z_]{0,20}$/;

export const propertyName = (key: string): string => (/^[A-Za-z_$][\w$]*$/.test(key) ? key : JSON.stringify(key));

export const arrayOf = (type: string): string => (/^(\w+|\{[^|&]*\})(\[\])*$/.test(type) ? `${type}[]` : `(${type})[]`);

function shapeOfObjects(objects: JsonObject[], depth: number): string {
  if (depth === 0) return "object";
  const keys = [...new Set(objects.flatMap((object) => Object.keys(object).slice(0, 2 * MAX_FIELDS)))];
  const valuesOf = (key: string) => objects.filter((object) => Object.hasOwn(object, key)).map((object) => object[key]);
  const names = keys.filter((key) => FIELD_NAME.test(key));
  const types = names.map((key) => shapeOfAll(valuesOf(key), depth - 1));
  const isTable =
    names.length > 3 && new Set(types).size === 1 && (names.length > MAX_FIELDS || types[0]?.startsWith("{"));
  if (keys.length > 0 && (isTable || 2 * names.length <= keys.length - 1)) {
    return `Record<string, ${shapeOfAll(keys.flatMap(valuesOf).slice(0, SAMPLED_ITEMS), depth - 1)}>`;
  }
  const fields = names.slice(0, MAX_FIELDS).map((key, index) => {
    return `${propertyName(key)}${valuesOf(key).length < objects.length ? "?" : ""}: ${types[index]}`;
  });
  if (fields.length < keys.length) fields.push("[key: string]: unknown");
  return fields.length > 0 ? `{ ${fields.join("; ")} }` : "{}";
}

/** One type that covers all of `values`. */
function shapeOfAll(values: unknown[], depth: number): string {
  const objects = values.filter(isObject);
  const arrays = values.filter(Array.isArray);
  const simple = values.filter((value) => value === null || typeof value !== "object");
  const types = new Set(simple.map((value): string => (value === null ? "null" : typeof value)));
  if (objects.length > 0) types.add(shapeOfObjects(objects, depth));
  if (arrays.length > 0) {
    const items = arrays.flatMap((array) => array.slice(0, SAMPLED_ITEMS)).slice(0, 2 * SAMPLED_ITEMS);
    types.add(arrayOf(shapeOfAll(depth > 0 ? items : [], items.some(Array.isArray) ? depth - 1 : depth)));
  }
  return [...types].join(" | ") || "unknown";
}

/** As deep as fits in a few lines. */
export function shapeOf(value: unknown): string {
  for (let depth = MAX_DEPTH; ; depth--) {
    const shape = shapeOfAll([value], depth);
    if (shape.length <= MAX_CHARS || depth === 1) return shape;
  }
}

/** The shape for an error or a note, which must say how to reach the data. */
export function explainMcpResult(result: McpResult): string {
  const payload = payloadOf(result);
  return payload === undefined
    ? shapeOf({ content: result.content })
    : `an MCP result whose json() is ${shapeOf(payload)}`;
}

export function shapeOfMcpResult(result: McpResult): string {
  const payload = payloadOf(result);
  return payload === undefined ? shapeOf({ content: result.content }) : `McpResult<${shapeOf(payload)}>`;
}
