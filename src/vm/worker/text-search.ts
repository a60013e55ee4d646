// `includes` and `indexOf` for the VM's strings, done on the engine's memory from outside. Searching text is most of
// what scripts compute, and the engine's own loop is several times slower on a line and a hundred times on a file.
import { CHARACTERS_OFFSET, type Heap, LENGTH_BITS, ValueTag } from "./heap.ts";

/** Under this length, a loop beats a call into Node. */
const SHORT_TEXT_CHARS = 256;

export class TextSearch {
  readonly #heap: Heap;
  /** Each search marks its needle's bytes with a new number. An old mark of the same number costs only time. */
  readonly #marks = new Uint8Array(256);
  #searches = 0;

  constructor(heap: Heap) {
    this.#heap = heap;
  }

  /** `text.indexOf(...args)` for values at these addresses, or `undefined` where only the engine can tell. */
  indexOf(text: number, argumentCount: number, args: number): number | undefined {
    const { words, bytes } = this.#heap;
    const first = args >> 2;
    if (argumentCount < 1 || words[(text >> 2) + 1] !== ValueTag.string || words[first + 1] !== ValueTag.string)
      return undefined;
    if (argumentCount > 1 && words[first + 3] !== ValueTag.integer) return undefined;
    const haystack = words[text >> 2] as number;
    const needle = words[first] as number;
    const length = words[(haystack >> 2) + 1] as number;
    const needleLength = words[(needle >> 2) + 1] as number;
    if (needleLength <= 0) return undefined;
    const from = argumentCount > 1 ? Math.max(0, words[first + 2] as number) : 0;
    const start = haystack + CHARACTERS_OFFSET;
    const wanted = needle + CHARACTERS_OFFSET;
    if (length < 0) return this.#scan(start, length & LENGTH_BITS, 2, wanted, needleLength, from);
    // A match that is near, as in a loop over a long text, is found before Node's search would have started.
    const near = Math.min(length, from + SHORT_TEXT_CHARS + needleLength);
    const index = this.#scan(start, near, 1, wanted, needleLength, from);
    if (index >= 0 || near === length) return index;
    return bytes.subarray(start, start + length).indexOf(bytes.subarray(wanted, wanted + needleLength), from);
  }

  /** Looks for a Latin-1 needle among characters of `width` bytes. */
  #scan(start: number, length: number, width: number, wanted: number, needleLength: number, from: number): number {
    const { bytes } = this.#heap;
    const marks = this.#marks;
    const mark = ++this.#searches & 0xff;
    for (let index = 0; index < needleLength; index++) marks[bytes[wanted + index] as number] = mark;
    for (let index = from, last = length - needleLength; index <= last; index++) {
      let at = start + index * width;
      const next = bytes[at + needleLength * width] as number;
      let matched = 0;
      for (
        ;
        matched < needleLength && bytes[at] === bytes[wanted + matched] && (width === 1 || bytes[at + 1] === 0);
        at += width
      )
        matched++;
      if (matched === needleLength) return index;
      // No match can reach over a character that the needle lacks.
      if (marks[next] !== mark) index += needleLength;
    }
    return -1;
  }
}
