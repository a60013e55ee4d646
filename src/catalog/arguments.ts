// A tool would ignore a key that it does not declare, and the script would never know. Such keys are fixed or refused.
import type { ToolSpec } from "../api/tool.ts";
import { isObject, type JsonObject } from "../base/json.ts";
import { listSome, spelling } from "../base/text.ts";
import { signatureOf } from "./declarations.ts";
import { closest } from "./names.ts";
import { fitValues, hasDefault } from "./values.ts";

const NAMED_KEYS = 5;
const COMPOSITIONS = ["$ref", "allOf", "anyOf", "oneOf", "if", "dependentSchemas", "dependencies", "patternProperties"];

export interface KeyFit {
  /** The declared key that each misspelt one stands for. */
  renamed: Map<string, string>;
  refused: string[];
  missing: string[];
}

export function fitKeys(tool: ToolSpec, keys: readonly string[]): KeyFit {
  const schema = isObject(tool.parameters) ? tool.parameters : {};
  const properties = isObject(schema.properties) ? schema.properties : {};
  const required = Array.isArray(schema.required) ? schema.required.map(String) : [];
  const declared = Object.keys(properties);
  const takesExtras =
    tool.preparesArguments ||
    declared.length === 0 ||
    COMPOSITIONS.some((keyword) => keyword in schema) ||
    !!(schema.additionalProperties ?? schema.unevaluatedProperties);

  const given = new Set(keys);
  const fit: KeyFit = { renamed: new Map(), refused: [], missing: [] };
  for (const key of keys) {
    if (Object.hasOwn(properties, key) || required.includes(key)) continue;
    const [meant, rival] = declared.filter((name) => spelling(name) === spelling(key));
    // Where extras are taken, the key may be meant as written, unless the call could not succeed that way.
    if (meant !== undefined && !rival && !given.has(meant) && (!takesExtras || required.includes(meant))) {
      fit.renamed.set(key, meant);
      given.add(meant);
    } else if (!takesExtras) fit.refused.push(key);
  }
  if (!tool.preparesArguments) fit.missing = required.filter((key) => !given.has(key) && !hasDefault(tool, key));
  return fit;
}

export function explainMisfit(tool: ToolSpec, { refused, missing }: KeyFit): string {
  const declared = Object.keys((tool.parameters as { properties?: object }).properties ?? {});
  const unknown = refused.map((key, index) => {
    const [close] = index < NAMED_KEYS ? closest(key, declared, (name) => [name]) : [];
    return close ? `${key} (did you mean ${close}?)` : key;
  });
  const problems = [
    refused.length > 0 && `has no argument ${listSome(unknown, NAMED_KEYS)}`,
    missing.length > 0 && `needs ${listSome(missing, NAMED_KEYS)}`,
  ];
  return `${tool.name} ${problems.filter(Boolean).join(", and ")}. Call it as ${signatureOf(tool)}`;
}

/** The arguments to send. Wrong values, and keys that are missing, are left to the host's validation. */
export function fitArguments(tool: ToolSpec, given: unknown): JsonObject {
  const args = given ?? {};
  if (!isObject(args)) throw new TypeError(`${tool.name} takes one object. Call it as ${signatureOf(tool)}`);
  return fitValues(tool, withDeclaredKeys(tool, args));
}

function withDeclaredKeys(tool: ToolSpec, args: JsonObject): JsonObject {
  const { properties } = isObject(tool.parameters) ? tool.parameters : {};
  if (!isObject(properties) || Object.keys(args).every((key) => Object.hasOwn(properties, key))) return args;
  const fit = fitKeys(tool, Object.keys(args));
  if (fit.refused.length > 0) throw new TypeError(explainMisfit(tool, fit));
  if (fit.renamed.size === 0) return args;
  return Object.fromEntries(Object.entries(args).map(([key, value]) => [fit.renamed.get(key) ?? key, value]));
}
