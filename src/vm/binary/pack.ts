import { FIXED_LENGTH, FORMAT_VERSION, Tag } from "./format.ts";
import type { Packed } from "./packed.ts";
import { Writer } from "./writer.ts";

const hasJsonForm = (value: unknown): boolean =>
  value !== undefined && typeof value !== "function" && typeof value !== "symbol";

/** A string counts as a further member for each 32 characters. */
const TEXT_WEIGHT_BITS = 5;
/** From about here an object is a hash table, for which `Object.values` takes three times as long as a loop. */
const MANY_KEYS = 1000;

type Fields = Record<string, unknown>;

/** Its message is the type of the value. */
export class Unpackable extends Error {}

/** The members of an array or object that are still to be written. */
interface Rest {
  keys: string[] | undefined;
  values: unknown[];
  from: number;
}

/** Writes JSON data, `undefined` and ArrayBuffers for the engine to read. Throws on what it could only pass on emptied. */
export class Packer {
  readonly #body = new Writer();
  readonly #names: string[] = [];
  /** The place of each name, counted from 1. */
  readonly #numbers = new Map<string, number>();
  /** Innermost first. */
  #rests: Rest[];
  #membersLeft = 0;

  constructor(value: unknown) {
    this.#rests = [{ keys: undefined, values: [value], from: 0 }];
  }

  /** Roughly, of what is written so far. */
  get size(): number {
    return this.#body.size;
  }

  /** Writes at most this many members, and gives the packed value if that was all. */
  writeSome(members: number): Packed | undefined {
    const rests = this.#rests;
    this.#rests = [];
    this.#membersLeft = members;
    rests.forEach(({ keys, values, from }) => void this.#members(keys, values, from));
    return this.#rests.length > 0 ? undefined : this.#finish();
  }

  #finish(): Packed {
    const writer = this.#body;
    const body = writer.take();
    writer.tagged(FORMAT_VERSION, this.#names.length);
    for (let index = 0; index < this.#names.length; index++) writer.string(this.#names[index] as string);
    const header = writer.take();
    return { parts: header.parts.concat(body.parts), size: header.size + body.size };
  }

  #value(value: unknown): void {
    const body = this.#body;
    if (typeof value === "string") {
      body.byte(Tag.string);
      body.string(value);
      this.#membersLeft -= value.length >> TEXT_WEIGHT_BITS;
    } else if (typeof value === "number") {
      if (Object.is(value | 0, value)) body.tagged(Tag.int32, (value << 1) ^ (value >> 31));
      else body.float(Tag.float64, value);
    } else if (typeof value === "boolean") body.byte(value ? Tag.true : Tag.false);
    else if (value === null) body.byte(Tag.null);
    else if (Array.isArray(value)) {
      body.tagged(Tag.array, value.length);
      this.#members(undefined, value, 0);
    } else if (typeof value === "object") this.#object(value as Fields);
    else if (typeof value === "bigint") throw new Unpackable("BigInt");
    else body.byte(Tag.undefined);
  }

  #object(value: Fields): void {
    const { toJSON, constructor: type } = value;
    if (typeof toJSON === "function") this.#value(toJSON.call(value));
    else if (type === Object) this.#fields(value);
    else if (value instanceof ArrayBuffer) {
      this.#body.tagged(Tag.arrayBuffer, value.byteLength);
      this.#body.unsigned(FIXED_LENGTH);
      this.#body.bytes(new Uint8Array(value));
    } else if (value instanceof Map || value instanceof Set || value instanceof Promise) {
      throw new Unpackable(value[Symbol.toStringTag]);
    } else this.#fields(value);
  }

  #number(name: string): number {
    return this.#numbers.set(name, this.#names.push(name)).size;
  }

  #fields(object: Fields): void {
    const keys = Object.keys(object);
    const values = keys.length < MANY_KEYS ? Object.values(object) : keys.map((key) => object[key]);
    let count = 0;
    for (let index = 0; index < values.length; index++) if (hasJsonForm(values[index])) count++;
    this.#body.tagged(Tag.object, count);
    this.#members(keys, values, 0);
  }

  #members(keys: string[] | undefined, values: unknown[], from: number): void {
    for (let index = from; index < values.length; index++) {
      // The array's length is written, and its owner may change it before the next part is.
      if (--this.#membersLeft < 0)
        return void this.#rests.push({ keys, values: from ? values : values.slice(), from: index });
      const value = values[index];
      const key = keys?.[index];
      if (key !== undefined) {
        if (!hasJsonForm(value)) continue;
        this.#body.unsigned(2 * (this.#numbers.get(key) ?? this.#number(key)));
      }
      this.#value(value);
    }
  }
}

export const pack = (value: unknown): Packed => new Packer(value).writeSome(Infinity) as Packed;
