// The key-value store as scripts see it. Values are held as JSON text, which is what the limits count.
import { type Limits, theLimit } from "../base/limits.ts";

/** One script's changes, in the shape of a `codemode-store` session entry. */
export interface StoreWrites {
  set: Record<string, unknown>;
  delete: string[];
}

const sizeOf = (key: string, json: string | undefined): number => (json === undefined ? 0 : key.length + json.length);

export class StoreContents {
  readonly #values = new Map<string, string>();
  chars = 0;

  get(key: string): string | undefined {
    return this.#values.get(key);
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

/** One script's view: the contents it began with, under its own writes. */
export class StoreDraft {
  readonly #base: StoreContents;
  readonly #limits: Limits;
  readonly #changes = new Map<string, string | undefined>();
  #chars: number;

  constructor(base: StoreContents, limits: Limits) {
    this.#base = base;
    this.#limits = limits;
    this.#chars = base.chars;
  }

  load(key: string): unknown {
    const json = this.#jsonOf(key);
    return json === undefined ? undefined : JSON.parse(json);
  }

  store(key: string, value: unknown): void {
    const limits = this.#limits;
    const json: string | undefined = JSON.stringify(value);
    const chars = this.#chars + sizeOf(key, json) - sizeOf(key, this.#jsonOf(key));
    if ((json?.length ?? 0) > limits.storeValueChars) {
      throw new RangeError(
        `The value is over ${theLimit(limits, "storeValueChars", "characters")}. Write large data to a file.`,
      );
    }
    if (chars > limits.storeTotalChars && chars > this.#chars) {
      const advice = "Delete keys with store(key, undefined).";
      throw new RangeError(`The store would be over ${theLimit(limits, "storeTotalChars", "characters")}. ${advice}`);
    }
    this.#chars = chars;
    // Deleting what was never there is no change, and no limit would count it.
    if (json === undefined && this.#base.get(key) === undefined) this.#changes.delete(key);
    else this.#changes.set(key, json);
  }

  /** `undefined` when the script stored nothing. */
  get writes(): StoreWrites | undefined {
    if (this.#changes.size === 0) return undefined;
    const keys = [...this.#changes.keys()];
    const isSet = (key: string) => this.#changes.get(key) !== undefined;
    return {
      set: Object.fromEntries(keys.filter(isSet).map((key) => [key, this.load(key)])),
      delete: keys.filter((key) => !isSet(key)),
    };
  }

  #jsonOf(key: string): string | undefined {
    return this.#changes.has(key) ? this.#changes.get(key) : this.#base.get(key);
  }
}
