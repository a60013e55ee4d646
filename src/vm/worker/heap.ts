// Reads plain values where they lie in the engine's memory, which makes a sort by `localeCompare` three times faster.
// Like the binary format, the layouts below belong to the engine's pinned version, and tests compare the results.
import { stringAt } from "../binary/unpack.ts";

/** A value is a pointer or a number, and a tag. */
export const VALUE_BYTES = 8;
const ValueTag = { string: -7, integer: 0, undefined: 3 } as const;
/** A string has its length in its second word, whose top bit marks UTF-16, and its characters from here. */
const CHARACTERS_OFFSET = 16;
const LENGTH_BITS = 0x7fff_ffff;

export const NOT_PLAIN = Symbol();

export class Heap {
  #bytes = Buffer.alloc(0);
  #words = new Int32Array(0);
  readonly #memory: WebAssembly.Memory;

  constructor(memory: WebAssembly.Memory) {
    this.#memory = memory;
  }

  plainAt(value: number): string | number | undefined | typeof NOT_PLAIN {
    // Growing the memory empties every view of it.
    if (this.#words.length === 0) {
      this.#words = new Int32Array(this.#memory.buffer);
      this.#bytes = Buffer.from(this.#memory.buffer);
    }
    const words = this.#words;
    const content = words[value >> 2] as number;
    const tag = words[(value >> 2) + 1];
    if (tag === ValueTag.integer) return content;
    if (tag !== ValueTag.string) return tag === ValueTag.undefined ? undefined : NOT_PLAIN;
    const length = words[(content >> 2) + 1] as number;
    return stringAt(this.#bytes, content + CHARACTERS_OFFSET, length & LENGTH_BITS, length < 0);
  }
}
