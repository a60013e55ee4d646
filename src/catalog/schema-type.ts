// JSON Schema to TypeScript. Schemas come from strangers: any value may stand anywhere, and no text may escape.
import { isObject, type JsonObject } from "../base/json.ts";
import { clip, oneLine } from "../base/text.ts";
import { arrayOf, propertyName } from "./shape.ts";

export interface Detail {
  /** Levels of objects to spell out. */
  depth: number;
  /** The longest comment on a property. With 0, there are no comments. */
  noteChars: number;
  enumValues: number;
}

/** Shared `$ref`s can double a type at each level. Past this many nodes, the rest is `unknown`. */
const MAX_NODES = 2000;
const MAX_NESTING = 64;
const MAX_LIST_NESTING = 3;
const PRIMITIVES = new Set<unknown>(["string", "number", "boolean", "null"]);
const CONSTRAINTS = [
  "default",
  "minimum",
  "maximum",
  "exclusiveMinimum",
  "exclusiveMaximum",
  "multipleOf",
  "minLength",
  "maxLength",
  "pattern",
  "format",
  "minItems",
  "maxItems",
  "uniqueItems",
  "deprecated",
];

export const commentText = (text: string): string => text.replaceAll("*/", "*\\/");

/** Like `clip`, but at the end of a word where the text has words. */
export function clipWords(text: string, chars: number): string {
  if (text.length <= chars) return text;
  const end = text.lastIndexOf(" ", chars - 1);
  return end > 0 && (2 * end > chars || /^[\0-\x7f]*$/.test(text.slice(end, chars)))
    ? `${text.slice(0, end)}…`
    : clip(text, chars);
}

const literal = (value: unknown): string =>
  JSON.stringify(value)?.replace(/[\u2028\u2029]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`) ?? "undefined";
const listIn = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** Many descriptions end in their own "(default: 5)". */
const isStated = (fact: string, description: string): boolean =>
  fact.startsWith("default ") && [")", ","].some((end) => description.includes(`${fact.replace(" ", ": ")}${end}`));

function union(types: string[]): string {
  return types.includes("unknown") ? "unknown" : [...new Set(types)].join(" | ") || "never";
}

export function resolvePointer(root: unknown, pointer: string): unknown {
  const [start, ...steps] = pointer.split("/");
  let target = start === "#" ? root : undefined;
  for (const step of steps) {
    const key =
      new URLSearchParams(`k=${step.replaceAll("+", "%2B")}`).get("k")?.replaceAll("~1", "/").replaceAll("~0", "~") ??
      "";
    target =
      typeof target === "object" && target && Object.hasOwn(target, key) ? (target as JsonObject)[key] : undefined;
  }
  return target;
}

class Renderer {
  readonly #roots: unknown[];
  readonly #detail: Detail;
  readonly #ancestors = new Set<unknown>();
  #nodes = 0;

  constructor(roots: unknown[], detail: Detail) {
    this.#roots = roots;
    this.#detail = detail;
  }

  type(schema: unknown, depth: number): string {
    if (schema === false) return "never";
    if (!isObject(schema) || ++this.#nodes > MAX_NODES || this.#ancestors.size > MAX_NESTING) return "unknown";
    if (this.#ancestors.has(schema)) return "object /* recursive */";
    this.#ancestors.add(schema);
    const choices = [...listIn(schema.anyOf), ...listIn(schema.oneOf)];
    const parts = [
      this.#ownType(schema, depth),
      ...[this.#target(schema), ...listIn(schema.allOf)].map((part) => this.type(part, depth)),
      choices.length > 0 ? union(choices.map((choice) => this.type(choice, depth))) : "unknown",
    ].filter((part) => part !== "unknown");
    this.#ancestors.delete(schema);
    const telling = parts.length > 1 ? [...new Set(parts)].filter((part) => part !== "object") : parts;
    const type =
      telling.length > 1 ? telling.map((part) => `(${part})`).join(" & ") : (telling[0] ?? parts[0] ?? "unknown");
    return schema.nullable === true ? union([type, "null"]) : type;
  }

  #target({ $ref }: JsonObject): unknown {
    if (typeof $ref !== "string") return undefined;
    return this.#roots.map((root) => resolvePointer(root, $ref)).find(isObject);
  }

  #ownType(schema: JsonObject, depth: number): string {
    if ("const" in schema) return literal(schema.const);
    if (Array.isArray(schema.enum)) {
      const { enumValues } = this.#detail;
      const shown = union(schema.enum.slice(0, enumValues).map(literal));
      return schema.enum.length > enumValues ? `${shown} /* … */` : shown;
    }
    const implied = schema.properties ? "object" : schema.items ? "array" : undefined;
    return union([schema.type ?? implied].flat().map((name) => this.#named(name, schema, depth)));
  }

  #named(name: unknown, schema: JsonObject, depth: number): string {
    if (name === "object") return this.#object(schema, depth);
    if (name === "integer") return "number";
    if (name !== "array") return PRIMITIVES.has(name) ? String(name) : "unknown";
    const tuple = schema.prefixItems ?? schema.items;
    if (Array.isArray(tuple)) return `[${tuple.map((item) => this.type(item, depth)).join(", ")}]`;
    return arrayOf(this.type(schema.items, depth));
  }

  #object(schema: JsonObject, depth: number): string {
    const required = listIn(schema.required);
    const properties = Object.entries(isObject(schema.properties) ? schema.properties : {});
    if (depth === 0) return "object";
    const members = properties.map(([key, property]) => {
      const name = propertyName(key) === key ? key : literal(key);
      return `${name}${required.includes(key) ? "" : "?"}: ${this.type(property, depth - 1)}${this.#note(property)}`;
    });
    const extras = isObject(schema.patternProperties) ? Object.values(schema.patternProperties) : [];
    if (isObject(schema.additionalProperties)) extras.push(schema.additionalProperties);
    if (extras.length > 0) members.push(`[key: string]: ${union(extras.map((extra) => this.type(extra, depth - 1)))}`);
    if (members.length > 0) return `{ ${members.join("; ")} }`;
    return schema.properties && schema.additionalProperties !== true ? "{}" : "object";
  }

  /** The description, and the constraints that a type cannot express. */
  #note(property: unknown): string {
    const { noteChars } = this.#detail;
    if (noteChars === 0 || !isObject(property)) return "";
    const schema = this.#withBorrowed(property);
    const description = [schema, schema.items].map((each) => isObject(each) && each.description).find(Boolean);
    const text = typeof description === "string" ? clipWords(oneLine(description), noteChars) : "";
    const facts = this.#facts(schema).filter((fact) => !isStated(fact, text));
    const note = oneLine(facts.length > 0 ? `${text} (${facts.join(", ")})` : text);
    return note ? ` /* ${commentText(note)} */` : "";
  }

  #withBorrowed(schema: JsonObject): JsonObject {
    const choices = [this.#target(schema), ...listIn(schema.anyOf), ...listIn(schema.oneOf), ...listIn(schema.allOf)];
    return { ...choices.filter(isObject).find(({ type }) => type !== "null"), ...schema };
  }

  #facts(schema: JsonObject, lists = MAX_LIST_NESTING): string[] {
    const facts = CONSTRAINTS.filter(
      (key) => schema[key] != null && Math.abs(Number(schema[key])) !== Number.MAX_SAFE_INTEGER,
    ).map((key) => {
      const value = key === "pattern" ? String(schema[key]) : literal(schema[key]);
      // Part of a pattern or of a default would mislead.
      return `${key} ${value.length > this.#detail.noteChars ? "…" : value}`;
    });
    if (schema.type === "integer") facts.unshift("integer");
    const each = lists > 0 && isObject(schema.items) ? this.#facts(this.#withBorrowed(schema.items), lists - 1) : [];
    return each.length > 0 ? [...facts, `each item: ${each.join(", ")}`] : facts;
  }
}

/** `outers` are the schemas that `schema` is part of, against which a `$ref` is tried first. */
export function typeOf(schema: unknown, detail: Detail, ...outers: unknown[]): string {
  return new Renderer([...outers, schema], detail).type(schema, detail.depth);
}
