// The values of a call's arguments, as servers take them: nulls, defaults, and integers that a double cannot hold.

import type { ToolSpec } from "../api/tool.ts";
import { isObject, type JsonObject } from "../base/json.ts";
import { clip } from "../base/text.ts";
import { resolvePointer } from "./schema-type.ts";

/** A double keeps this many digits of any decimal number. */
const SURE_DIGITS = 15;
const INTEGER = /^\s*[+-]?\d{1,400}\s*$/;
const MAX_SCHEMAS = 200;

const listIn = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const partOf = (object: unknown, key: string): unknown =>
  isObject(object) && Object.hasOwn(object, key) ? object[key] : undefined;
const isRounded = (value: number): boolean =>
  Math.abs(value) > Number.MAX_SAFE_INTEGER && value.toExponential().replace(/e.*|\D/g, "").length > SURE_DIGITS;

/** Most values need no look at their schema. */
const isSettled = (value: unknown): boolean =>
  typeof value === "string" ? !INTEGER.test(value) : typeof value === "number" && !isRounded(value);

/** Rewrites OpenAPI's `nullable`, in place, as the JSON Schema that means the same. Validators know only that. */
export function spellOutNullable(schema: unknown, seen = new Set<unknown>()): void {
  if (typeof schema !== "object" || !schema || seen.has(schema)) return;
  seen.add(schema);
  for (const [key, part] of Object.entries(schema)) if (key !== "default") spellOutNullable(part, seen);
  if (!isObject(schema) || schema.nullable !== true || Object.isFrozen(schema)) return;
  const { type, enum: values, $ref, allOf, anyOf, oneOf } = schema;
  delete schema.nullable;
  if (type !== undefined) schema.type = [...new Set([type, "null"].flat())];
  if (Array.isArray(values) && !values.includes(null)) schema.enum = [...values, null];
  const parts = Object.entries({ $ref, allOf, anyOf, oneOf }).filter(([, part]) => part !== undefined);
  for (const [key] of parts) delete schema[key];
  if (parts.length > 0) schema.anyOf = [Object.fromEntries(parts), { type: "null" }];
}

export function withNullableSpeltOut(schema: unknown): unknown {
  const copy = JSON.parse(JSON.stringify(schema ?? null));
  spellOutNullable(copy);
  return copy;
}

/** What the schemas of one place in the arguments say, with references and compositions followed. */
class Place {
  /** The keys that any of its schemas requires. */
  readonly required: string[];
  readonly #declared: Set<string>;
  readonly #root: unknown;
  readonly #schemas: JsonObject[];
  /** Whether it has alternatives, so that what one schema requires may not apply. */
  readonly hasChoices: boolean;
  readonly #types: Set<unknown>;
  readonly #inner = new Map<string | number, Place>();

  constructor(root: unknown, given: unknown[], hasChoices = false) {
    const schemas = new Set(given.filter(isObject));
    for (const { $ref, allOf, anyOf, oneOf } of schemas) {
      const target = typeof $ref === "string" && resolvePointer(root, $ref);
      const parts = [target, ...[allOf, anyOf, oneOf].flatMap(listIn)].filter(isObject);
      if (schemas.size < MAX_SCHEMAS) for (const part of parts) schemas.add(part);
    }
    this.#root = root;
    this.#schemas = [...schemas];
    this.required = this.#schemas.flatMap(({ required }) => listIn(required).map(String));
    this.#declared = new Set(this.#schemas.flatMap(({ properties }) => Object.keys(properties ?? {})));
    const choices = this.#schemas.flatMap(({ anyOf, oneOf }) => [...listIn(anyOf), ...listIn(oneOf)]);
    this.hasChoices = hasChoices || choices.filter((choice) => partOf(choice, "type") !== "null").length > 1;
    const typesOf = (schema: JsonObject) => [
      ...[schema.type ?? []].flat(),
      ...(schema.nullable === true ? ["null"] : []),
      ...("const" in schema ? [schema.const] : listIn(schema.enum)).map((it) => (it === null ? "null" : typeof it)),
    ];
    this.#types = new Set(this.#schemas.flatMap(typesOf));
  }

  takes(type: "string" | "null" | "number"): boolean {
    return this.#types.size === 0 || this.#types.has(type) || (type === "number" && this.#types.has("integer"));
  }

  get isList(): boolean {
    return this.#types.has("array");
  }

  get default(): unknown {
    return this.#schemas.find((schema) => "default" in schema)?.default;
  }

  defaultOf(key: string): unknown {
    return this.hasChoices ? undefined : this.property(key).default;
  }

  declares(key: string): boolean {
    return this.#declared.has(key);
  }

  property(key: string): Place {
    if (this.declares(key)) return this.#within(key, ({ properties }) => partOf(properties, key));
    return this.#within(-1, ({ additionalProperties, patternProperties }) => [
      additionalProperties,
      ...Object.values(patternProperties ?? {}),
    ]);
  }

  item(index: number): Place {
    const tupleOf = ({ prefixItems, items }: JsonObject) => listIn(prefixItems ?? items);
    const at = this.#schemas.some((schema) => index < tupleOf(schema).length) ? index : Infinity;
    return this.#within(at, (schema) => tupleOf(schema)[at] ?? schema.items);
  }

  #within(key: string | number, pick: (schema: JsonObject) => unknown): Place {
    const place = this.#inner.get(key) ?? new Place(this.#root, this.#schemas.flatMap(pick), this.hasChoices);
    this.#inner.set(key, place);
    return place;
  }
}

const places = new WeakMap<ToolSpec, Place>();

function placeOf(tool: ToolSpec): Place {
  if (!places.has(tool)) places.set(tool, new Place(tool.parameters, [tool.parameters]));
  return places.get(tool) as Place;
}

export const hasDefault = (tool: ToolSpec, key: string): boolean => placeOf(tool).defaultOf(key) !== undefined;

/** The arguments to send. What needs no change is not copied. Throws for an integer that would not arrive exactly. */
export function fitValues(tool: ToolSpec, args: JsonObject): JsonObject {
  const isComplete = placeOf(tool).required.every((key) => Object.hasOwn(args, key));
  return isComplete && Object.keys(args).every((key) => isSettled(args[key])) ? args : fitToSchema(tool, args);
}

function fitToSchema(tool: ToolSpec, args: JsonObject): JsonObject {
  const path: (string | number)[] = [];
  const refuse = (problem: string, ...steps: string[]) =>
    new TypeError(`${tool.name} was not called: ${clip([...path, ...steps].join("."), 100)} ${problem}`);

  function integer(value: bigint): unknown {
    const digits = String(value);
    if (String(Number(value)) === digits && !isRounded(Number(value))) return Number(value);
    if (tool.takesExactIntegers) return (JSON as unknown as { rawJSON(text: string): unknown }).rawJSON(digits);
    throw refuse(`is ${digits}, which this host would round. Use a tool or a parameter that takes it as a string.`);
  }

  /** A string that gets here is one of digits. */
  function scalar(value: string | bigint, place: Place): unknown {
    // Pi makes a list of a lone value, and would round it there.
    const isItem = place.isList && !place.takes("string") && !place.takes("number");
    const target = isItem ? place.item(0) : place;
    if (typeof value === "string")
      return !target.takes("string") && target.takes("number") ? integer(BigInt(value)) : value;
    return target.takes("number") ? integer(value) : String(value);
  }

  function object(value: JsonObject, place: Place): JsonObject {
    const { required } = place;
    let fitted = value;
    const change = (key: string, item: unknown) => {
      if (fitted === value) fitted = { ...value };
      if (item === undefined) delete fitted[key];
      else Object.defineProperty(fitted, key, { value: item, enumerable: true, writable: true, configurable: true });
    };
    for (const key of Object.keys(value)) {
      const item = value[key];
      if (isSettled(item)) continue;
      const inner = place.property(key);
      const meansAbsent = item === null && place.declares(key) && !inner.takes("null");
      const next = meansAbsent && !required.includes(key) ? undefined : within(key, item, inner);
      if (next !== item) change(key, next);
    }
    for (const key of required) {
      const item = partOf(value, key);
      const isAbsent = item === undefined || (item === null && !place.property(key).takes("null"));
      if (isAbsent && place.defaultOf(key) !== undefined) change(key, structuredClone(place.defaultOf(key)));
      // Pi would send "null", 0 or false in its place.
      else if (isAbsent && item === null && !place.property(key).hasChoices)
        throw refuse("is null, and needs a value.", key);
    }
    return fitted;
  }

  function within(step: string | number, value: unknown, place: Place): unknown {
    path.push(step);
    const fitted = any(value, place);
    path.pop();
    return fitted;
  }

  function any(value: unknown, place: Place): unknown {
    if (typeof value === "string" || typeof value === "bigint") return scalar(value, place);
    if (typeof value === "number" && isRounded(value))
      throw refuse(
        `is ${value}, past 2^53, so it was rounded somewhere. Keep such an integer as a string of digits, as result.json() gives it, or as a BigInt.`,
      );
    if (!Array.isArray(value)) return isObject(value) ? object(value, place) : value;
    const items = value.map((item, index) => (isSettled(item) ? item : within(index, item, place.item(index))));
    return items.every((item, index) => item === value[index]) ? value : items;
  }

  return object(args, placeOf(tool));
}
