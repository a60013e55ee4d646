// A `direct` tool goes to a model's provider, which fails the whole request over one name or schema that it dislikes.
import { isObject, type JsonObject } from "../../base/json.ts";
import type { HostTool } from "../registry.ts";
import { withSuffix } from "./names.ts";

const MAX_NAME_CHARS = 64;
const SUFFIX_CHARS = withSuffix("", "").length;
const TOOL_NAME = /^[\w-]{1,64}$/;
const PARAMETER_NAME = /^[\w.-]{1,64}$/;
/** Keywords whose values are data, and those whose values are schemas by name. */
const DATA = ["const", "default", "enum", "examples"];
const BY_NAME = ["properties", "patternProperties", "$defs", "definitions"];

const plainName = (name: string): string =>
  withSuffix(name.replace(/\W+/g, "_").slice(0, MAX_NAME_CHARS - SUFFIX_CHARS), name);

const mapValues = (object: JsonObject, change: (value: unknown, key: string) => unknown): JsonObject =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

/** Every array says what it holds. */
function withItems(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(withItems);
  if (!isObject(schema)) return schema;
  const walked = mapValues(schema, (value, key) => {
    if (DATA.includes(key)) return value;
    return BY_NAME.includes(key) && isObject(value) ? mapValues(value, withItems) : withItems(value);
  });
  return [schema.type].flat().includes("array") ? { items: {}, ...walked } : walked;
}

/** The parameters of a schema and of all that it composes. What this lets through, the server still checks. */
function fieldsOf(
  schema: unknown,
  root: JsonObject,
  outer: unknown[] = [],
): { fields: [string, unknown][]; required: string[] } {
  if (!isObject(schema) || outer.includes(schema)) return { fields: [], required: [] };
  const each = (parts: unknown) => [parts ?? []].flat().map((part) => fieldsOf(part, root, [...outer, schema]));
  const path = typeof schema.$ref === "string" && schema.$ref.startsWith("#/") ? schema.$ref.split("/").slice(1) : [];
  const all = [...each(schema.allOf), ...each(path.reduce((node: unknown, key) => Object(node)[key], root))];
  const choices = [...each(schema.anyOf), ...each(schema.oneOf)];
  const common = choices[0]?.required.filter((key) => choices.every(({ required }) => required.includes(key))) ?? [];
  return {
    fields: [...Object.entries(Object(schema.properties)), ...[...all, ...choices].flatMap(({ fields }) => fields)],
    required: [schema.required ?? [], ...all.map(({ required }) => required), common].flat() as string[],
  };
}

/** One object with properties: providers take nothing else at the top. */
function flattened(schema: JsonObject, rename: (key: string) => string = String): JsonObject {
  const { $schema: _, $ref, allOf, anyOf, oneOf, not: _not, enum: _enum, required: _required, ...rest } = schema;
  const { fields, required } = fieldsOf(schema, schema);
  const properties = Array.from(
    Map.groupBy(fields, ([key]) => key),
    ([key, same]) => {
      const forms = [...new Map(same.map(([, form]) => [JSON.stringify(form), form])).values()];
      return [rename(key), forms.length === 1 ? forms[0] : { anyOf: forms }];
    },
  );
  const needed = [...new Set(required)].filter((key) => fields.some(([name]) => name === key)).map(rename);
  return withItems({
    ...(($ref ?? allOf ?? anyOf ?? oneOf) ? { additionalProperties: true } : {}),
    ...rest,
    properties: Object.fromEntries(properties),
    ...(needed.length > 0 && { required: needed }),
  }) as JsonObject;
}

/** Where names must change, the model gets a twin, and scripts keep the tool as the server names it. */
export function forProviders(tool: HostTool): HostTool[] {
  const schema = tool.parameters as JsonObject;
  const oddKeys = fieldsOf(schema, schema).fields.flatMap(([key]) => (PARAMETER_NAME.test(key) ? [] : key));
  if (TOOL_NAME.test(tool.name) && oddKeys.length === 0) return [{ ...tool, parameters: flattened(schema) }];
  const realKeys = new Map(oddKeys.map((key) => [plainName(key), key]));
  const restore = (args: JsonObject) =>
    Object.fromEntries(Object.entries(args).map(([key, value]) => [realKeys.get(key) ?? key, value]));
  const twin: HostTool = {
    ...tool,
    name: plainName(tool.name),
    exposure: "model-only",
    parameters: flattened(schema, (key) => (oddKeys.includes(key) ? plainName(key) : key)),
    execute: (id, args, ...rest) => tool.execute(id, restore(args), ...rest),
  };
  return [{ ...tool, exposure: "deferred" }, twin];
}
