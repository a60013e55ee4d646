import { FORMAT_VERSION, Tag } from "./format.ts";

export const stringAt = (buffer: Buffer, start: number, length: number, isWide: boolean): string =>
  buffer.toString(isWide ? "utf16le" : "latin1", start, start + (isWide ? 2 * length : length));

/** An array or object that still lacks `left` members. */
interface Unfinished {
  target: unknown[] | Record<string, unknown>;
  left: number;
}

/** Reads what `pack` or the engine wrote, a part at a time. The engine is only ever given trees of these types. */
export class Reader {
  /** Whole once `readSome` has said so. */
  readonly value: unknown;
  readonly #unfinished: Unfinished[] = [];
  readonly #buffer: Buffer;
  readonly #names: string[] = [];
  #at = 0;

  constructor(bytes: Uint8Array) {
    this.#buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    if (this.#byte() !== FORMAT_VERSION) throw new Error("The engine's binary format has an unknown version");
    for (let left = this.#unsigned(); left > 0; left--) this.#names.push(this.#string());
    this.value = this.#start();
  }

  /** Reads at most this many members, and returns whether that was all. */
  readSome(members: number): boolean {
    const unfinished = this.#unfinished;
    for (let read = 0; read < members && unfinished.length > 0; read++) {
      const innermost = unfinished[unfinished.length - 1] as Unfinished;
      const { target } = innermost;
      if (--innermost.left === 0) unfinished.pop();
      if (Array.isArray(target)) target.push(this.#start());
      else this.#field(target);
    }
    return unfinished.length === 0;
  }

  /** The next value. An array or object is still empty. */
  #start(): unknown {
    const tag = this.#byte();
    switch (tag) {
      case Tag.null:
        return null;
      case Tag.undefined:
        return undefined;
      case Tag.false:
      case Tag.true:
        return tag === Tag.true;
      case Tag.int32: {
        const zigzag = this.#unsigned();
        return (zigzag >>> 1) ^ -(zigzag & 1);
      }
      case Tag.float64:
        return this.#buffer.readDoubleLE(this.#skip(8));
      case Tag.string:
        return this.#string();
      case Tag.object:
      case Tag.array: {
        const target = tag === Tag.array ? [] : {};
        const left = this.#unsigned();
        if (left > 0) this.#unfinished.push({ target, left });
        return target;
      }
      case Tag.bigInt: {
        // Two's complement, lowest byte first.
        const length = this.#unsigned();
        const bytes = Buffer.from(this.#buffer.subarray(this.#skip(length), this.#at)).reverse();
        return BigInt.asIntN(8 * length, BigInt(`0x0${bytes.toString("hex")}`));
      }
      case Tag.arrayBuffer: {
        const length = this.#unsigned();
        this.#unsigned();
        return new Uint8Array(this.#buffer.subarray(this.#skip(length), this.#at)).buffer;
      }
      default:
        throw new Error(`The engine sent a value of unknown type ${tag}`);
    }
  }

  /** Moves past `bytes` and returns where they start. */
  #skip(bytes: number): number {
    this.#at += bytes;
    return this.#at - bytes;
  }

  #byte(): number {
    return this.#buffer[this.#at++] ?? 0;
  }

  #unsigned(): number {
    for (let value = 0, shift = 0; ; shift += 7) {
      const byte = this.#byte();
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return value >>> 0;
    }
  }

  #string(): string {
    const header = this.#unsigned();
    const wide = header & 1;
    return stringAt(this.#buffer, this.#skip((header >>> 1) << wide), header >>> 1, wide === 1);
  }

  #field(object: Record<string, unknown>): void {
    const name = this.#unsigned();
    const key = name & 1 ? name >>> 1 : (this.#names[(name >>> 1) - 1] as string);
    const value = this.#start();
    if (key !== "__proto__") object[key] = value;
    else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
  }
}

export function unpack(bytes: Uint8Array): unknown {
  const reader = new Reader(bytes);
  reader.readSome(Infinity);
  return reader.value;
}
