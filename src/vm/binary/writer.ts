// Writes the format's numbers and strings into a chain of buffers, so that nothing is ever copied to make room.
import { type Packed, type Part, sizeOf } from "./packed.ts";

const WIDE_CHARACTER = /[\u0100-\uffff]/;
/** Under this length, a loop over characters beats a call into Node, and the length fits in one byte. */
const SHORT_STRING_CHARS = 64;
const LONG_STRING_CHARS = 4096;
const FIRST_BUFFER_BYTES = 128;
const MAX_BUFFER_BYTES = 256 * 1024;
/** Room for a tag and a number. */
const NUMBER_BYTES = 9;

export class Writer {
  #packed: Packed = { parts: [], size: 0 };
  #buffer = Buffer.allocUnsafe(FIRST_BUFFER_BYTES);
  /** The bytes of the buffer from `#start` up to `#end` are not yet among the parts. */
  #start = 0;
  #end = 0;

  /** Of the buffers that are full. */
  get size(): number {
    return this.#packed.size;
  }

  byte(value: number): void {
    if (this.#end === this.#buffer.length) this.#renew(1);
    this.#buffer[this.#end++] = value;
  }

  unsigned(value: number): void {
    const buffer = this.#room(NUMBER_BYTES);
    let rest = value >>> 0;
    for (; rest > 0x7f; rest >>>= 7) buffer[this.#end++] = rest | 0x80;
    buffer[this.#end++] = rest;
  }

  tagged(tag: number, value: number): void {
    this.byte(tag);
    this.unsigned(value);
  }

  float(tag: number, value: number): void {
    this.byte(tag);
    this.#end = this.#room(NUMBER_BYTES).writeDoubleLE(value, this.#end);
  }

  bytes(value: Uint8Array): void {
    this.#room(value.length).set(value, this.#end);
    this.#end += value.length;
  }

  string(text: string): void {
    const { length } = text;
    if (length < SHORT_STRING_CHARS && this.#shortLatin1(text)) return;
    const wide = WIDE_CHARACTER.test(text);
    this.unsigned(2 * length + (wide ? 1 : 0));
    if (length >= LONG_STRING_CHARS) {
      this.#cut();
      this.#add({ text, wide });
    } else {
      const buffer = this.#room(wide ? 2 * length : length);
      this.#end += buffer.write(text, this.#end, wide ? "utf16le" : "latin1");
    }
  }

  /** What was written since the last time. */
  take(): Packed {
    const packed = this.#packed;
    this.#cut();
    this.#packed = { parts: [], size: 0 };
    return packed;
  }

  #cut(): void {
    if (this.#end > this.#start)
      this.#add(new Uint8Array(this.#buffer.buffer, this.#buffer.byteOffset + this.#start, this.#end - this.#start));
    this.#start = this.#end;
  }

  #add(part: Part): void {
    this.#packed.parts.push(part);
    this.#packed.size += sizeOf(part);
  }

  #room(bytes: number): Buffer {
    if (this.#end + bytes > this.#buffer.length) this.#renew(bytes);
    return this.#buffer;
  }

  #renew(bytes: number): void {
    this.#cut();
    this.#buffer = Buffer.allocUnsafe(Math.max(bytes, Math.min(4 * this.#buffer.length, MAX_BUFFER_BYTES)));
    this.#start = 0;
    this.#end = 0;
  }

  /** Writes the string if it turns out to be Latin-1. */
  #shortLatin1(text: string): boolean {
    const buffer = this.#room(1 + text.length);
    const start = this.#end + 1;
    let allBits = 0;
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      allBits |= code;
      buffer[start + index] = code;
    }
    if (allBits > 0xff) return false;
    buffer[start - 1] = 2 * text.length;
    this.#end = start + text.length;
    return true;
  }
}
