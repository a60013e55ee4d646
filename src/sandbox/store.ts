// The key-value store as scripts see it. Values are held as JSON text, which is what the limits count.
import type { Report, StoreAnswer } from "../vm/protocol.ts";

/** One script's changes, in the shape of a `codemode-store` session entry. */
export interface StoreWrites {
  set: Record<string, unknown>;
  delete: string[];
}

/** The values of `keep`, as JSON text. `set` deletes for `undefined`, and throws for a value that is past the limit. */
export interface KeptValues {
  keys(): Iterable<string>;
  get(key: string): string | undefined | Promise<string | undefined>;
  set(key: string, json: string | undefined): void | Promise<void>;
}

const sizeOf = (key: string, json: string | undefined): number => (json === undefined ? 0 : key.length + json.length);

export class StoreContents {
  readonly #values = new Map<string, string>();
  chars = 0;

  get(key: string): string | undefined {
    return this.#values.get(key);
  }

  entries(): [key: string, json: string][] {
    return [...this.#values];
  }

  /** Each key with the size of its value. */
  sizes(): [key: string, chars: number][] {
    return Array.from(this.#values, ([key, json]) => [key, json.length]);
  }

  put(key: string, value: unknown): void {
    const json: string | undefined = JSON.stringify(value);
    this.chars += sizeOf(key, json) - sizeOf(key, this.#values.get(key));
    if (json === undefined) this.#values.delete(key);
    else this.#values.set(key, json);
  }
}

/** One script's use of the store. The guest holds it to the limits, and reports its changes as it ends. */
export class StoreDraft {
  /** `undefined` when the script changed nothing. */
  writes: StoreWrites | undefined;
  readonly #base: StoreContents;

  constructor(base: StoreContents) {
    this.#base = base;
  }

  /** One key, or else all. */
  read(key: string | undefined): StoreAnswer {
    const { chars } = this.#base;
    if (key === undefined) return { chars, entries: this.#base.entries() };
    const json = this.#base.get(key);
    return { chars, entries: json === undefined ? [] : [[key, json]] };
  }

  apply(changes: Report["stored"]): void {
    const keys = Object.keys(changes);
    const set = keys.flatMap((key) => (changes[key] === undefined ? [] : [[key, JSON.parse(changes[key])]]));
    const deleted = keys.filter((key) => changes[key] === undefined && this.#base.get(key) !== undefined);
    if (set.length + deleted.length > 0) this.writes = { set: Object.fromEntries(set), delete: deleted };
  }
}
