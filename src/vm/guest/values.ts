// Copies a script's value into a plain tree that can leave the VM: as data for a tool or the store, or to be printed.
// The copies have no prototypes, so nothing that a script adds to those can change them.
import { type Printable, SEAL, TAG, type Tagged } from "../protocol.ts";
import { refuse } from "./host.ts";
import {
  apply,
  create,
  every,
  getPrototypeOf,
  isArray,
  keys,
  NativeError,
  NativePromise,
  setPrototypeOf,
  valuesOf,
} from "./intrinsics.ts";
import { run } from "./run.ts";

type Fields = Record<string, unknown>;

const PLAIN = Object.prototype;
const { toString: tagOf } = PLAIN;
const typeName = (value: unknown): string => (apply(tagOf, value, []) as string).slice(8, -1);

/** "Object" for whatever JSON can carry as its fields. An instance with only private ones goes by its class. */
function classOf(value: Fields): string {
  const type = value instanceof NativeError ? "Error" : typeName(value);
  return (type === "Object" && keys(value).length === 0 && value.constructor?.name) || type;
}

const isScalar = (value: unknown): boolean =>
  typeof value === "string" ||
  (typeof value === "number" ? value - value === 0 : typeof value === "boolean" || value === null);

export const allScalar = (values: unknown[]): boolean => every(values, isScalar);

/** Most arguments and printed values are one flat object, which the engine copies several times faster than the walk. */
function flatCopy(value: unknown): Fields | undefined {
  const copy = value && getPrototypeOf(value) === PLAIN ? { __proto__: null, ...(value as Fields) } : undefined;
  return copy && allScalar(valuesOf(copy)) ? copy : undefined;
}

abstract class Copier {
  readonly #ancestors: unknown[] = [];
  readonly #maxDepth = run.settings.nesting;
  /** The key at each depth, down to the value in hand. */
  protected readonly path: (string | number)[] = [];

  /** Deals with a value that JSON has no form for. */
  protected abstract exotic(value: unknown, type: string, depth: number): unknown;

  copy(value: unknown, depth: number): unknown {
    switch (typeof value) {
      case "string":
      case "boolean":
      case "undefined":
        return value;
      case "number":
        return value - value === 0 ? value : this.exotic(value, "Number", depth);
      case "object":
        return value === null ? null : this.#object(value as Fields, depth);
      default:
        return this.exotic(value, typeName(value), depth);
    }
  }

  #object(value: Fields, depth: number, isJsonForm = false): unknown {
    const ancestors = this.#ancestors;
    for (let level = 0; level < depth; level++)
      if (ancestors[level] === value) return this.exotic(value, "cycle", depth);
    if (depth >= this.#maxDepth) refuse({ what: "tooDeep" });
    ancestors[depth] = value;
    if (isArray(value)) return this.items(value, depth);
    if (!isJsonForm && typeof value.toJSON === "function" && value.toJSON !== (PLAIN as Fields).toJSON) {
      const json = value.toJSON();
      if (json === null && value instanceof Date) return this.exotic(value, "Invalid Date", depth);
      return typeof json === "object" && json ? this.#object(json, depth, true) : this.copy(json, depth);
    }
    const type = getPrototypeOf(value) === PLAIN ? "Object" : classOf(value);
    if (type === "Object") return this.fields(value, depth);
    const boxed = type === "String" || type === "Number" || type === "Boolean";
    return boxed ? this.copy(value.valueOf(), depth) : this.exotic(value, type, depth);
  }

  protected items(items: ArrayLike<unknown>, depth: number): unknown[] {
    const copy: unknown[] = setPrototypeOf([], null);
    for (let index = 0; index < items.length; index++) {
      const item = items[index];
      this.path[depth] = index;
      copy[index] = item === undefined ? this.exotic(item, "hole", depth + 1) : this.copy(item, depth + 1);
    }
    return copy;
  }

  protected fields(object: Fields, depth: number): Fields {
    const copy: Fields = create(null);
    const names = keys(object);
    for (let index = 0; index < names.length; index++) {
      const name = names[index] as string;
      const field = object[name];
      if (typeof field === "string") copy[name] = field;
      else if (field !== undefined) {
        this.path[depth] = name;
        const inner = this.copy(field, depth + 1);
        if (inner !== undefined) copy[name] = inner;
      }
    }
    return copy;
  }
}

class DataCopier extends Copier {
  readonly #owner: string;
  readonly #takesBigInts: boolean;

  constructor(owner: string, takesBigInts: boolean) {
    super();
    this.#owner = owner;
    this.#takesBigInts = takesBigInts;
  }

  protected exotic(value: unknown, type: string, depth: number): unknown {
    if (type === "hole") return null;
    if (typeof value === "bigint" && this.#takesBigInts) return value;
    const [path, number] = [this.path.slice(0, depth).join("."), type === "Number" ? (value as number) : undefined];
    return refuse({ what: "notData", owner: this.#owner, type, path, number });
  }
}

/** JSON data, or a TypeError that names `owner` and the part that JSON would lose. */
export function toData(value: unknown, owner: string, takesBigInts = false): unknown {
  if (isScalar(value)) return value;
  return flatCopy(value) ?? new DataCopier(owner, takesBigInts).copy(value, 0);
}

const sealed = (node: Tagged): unknown => ({ ...node, [SEAL]: undefined });
const label = (text: string): unknown => sealed({ [TAG]: "Label", text });

class PrintCopier extends Copier {
  isExotic = false;
  readonly promises: Promise<unknown>[] = [];
  readonly #awaited: Map<unknown, unknown> | undefined;

  constructor(awaited?: Map<unknown, unknown>) {
    super();
    this.#awaited = awaited;
  }

  protected exotic(value: unknown, type: string, depth: number): unknown {
    if (this.#awaited?.has(value)) return this.copy(this.#awaited.get(value), depth);
    this.isExotic = true;
    if (type === "Number" || type === "hole") return value;
    if (type === "cycle") return label("[Circular]");
    if (type === "BigInt") return sealed({ [TAG]: type, text: String(value) });
    if (type === "Symbol" || type === "RegExp") return label(String(value));
    if (typeof value === "function") return label(`[Function ${value.name || "anonymous"}]`);
    if (value instanceof Map) return sealed({ [TAG]: "Map", entries: this.items([...value], depth) as [] });
    if (value instanceof Set) return sealed({ [TAG]: "Set", items: this.items([...value], depth) });
    if (value instanceof NativeError) return sealed(this.#error(value, depth));
    if (value instanceof NativePromise) {
      this.promises.push(value);
      return label("[Promise: await it]");
    }
    if (ArrayBuffer.isView(value) && "length" in value) return label(`${type}(${value.length}) [${value}]`);
    if (value instanceof ArrayBuffer) return label(`ArrayBuffer(${value.byteLength})`);
    if (keys(value as Fields).length > 0) return this.fields(value as Fields, depth);
    return label(Symbol.iterator in (value as Fields) ? `[${type}: spread it into an array]` : `[${type}]`);
  }

  #error(error: Error, depth: number): Tagged {
    const { cause, errors } = error as AggregateError;
    const fields = this.fields({ ...error, name: undefined, message: undefined, cause, errors }, depth);
    return { [TAG]: "Error", name: String(error.name), message: String(error.message), fields };
  }
}

export function toPrintable(value: unknown): Printable {
  if (isScalar(value)) return { tree: value, exotic: false };
  const flat = flatCopy(value);
  if (flat) return { tree: flat, exotic: false };
  const copier = new PrintCopier();
  return { tree: copier.copy(value, 0), exotic: copier.isExotic };
}

/** Like `toPrintable`, with each promise inside the value replaced by its result. */
export async function toSettledPrintable(value: unknown, isPeek: boolean): Promise<Printable> {
  const awaited = new Map<unknown, unknown>();
  for (;;) {
    const copier = new PrintCopier(awaited);
    run.isPeeking = isPeek;
    const tree = copier.copy(value, 0);
    run.isPeeking = false;
    if (copier.promises.length === 0) return { tree, exotic: copier.isExotic };
    for (const promise of copier.promises) awaited.set(promise, await promise);
  }
}
