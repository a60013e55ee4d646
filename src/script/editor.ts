// Changes to a script that add no line and move nothing to another line.
import { asInsertion, WAS_ASYNC } from "../vm/hooks.ts";
import { blanked } from "./source.ts";

export interface Span {
  start: number;
  end: number;
}

interface Insertion {
  at: number;
  text: string;
  /** Whether it takes the place of as much text. */
  overwrites?: true;
  /** At one place, inner spans close first and outer spans open first. Of equal spans, the earlier is the outer. */
  order: [opens: number, nesting: number, turn: number];
}

export class Editor {
  #text: string;
  readonly #insertions: Insertion[] = [];

  constructor(text: string) {
    this.#text = text;
  }

  wrap({ start, end }: Span, before: string, after: string): void {
    const [size, turn] = [end - start, this.#insertions.length];
    this.#insertions.push(
      { at: start, text: asInsertion(before), order: [1, -size, turn] },
      { at: end, text: asInsertion(after), order: [0, size, -turn] },
    );
  }

  /** Adds text that counts as the script's own. */
  insert(at: number, text: string): void {
    this.#insertions.push({ at, text, order: [1, 0, 0] });
  }

  /** Takes off the keyword `async` at this place. */
  hideAsync(at: number): void {
    this.#insertions.push({ at, text: WAS_ASYNC, overwrites: true, order: [2, 0, 0] });
  }

  blank({ start, end }: Span): void {
    this.#text = blanked(this.#text, start, end);
  }

  /** Adds a statement after the script's last line. */
  append(statement: string): void {
    this.#text += `\n;${statement}`;
  }

  result(): string {
    this.#insertions.sort(
      (a, b) => a.at - b.at || a.order[0] - b.order[0] || a.order[1] - b.order[1] || a.order[2] - b.order[2],
    );
    let [code, copied] = ["", 0];
    for (const { at, text, overwrites } of this.#insertions) {
      code += this.#text.slice(copied, at) + text;
      copied = overwrites ? at + text.length : at;
    }
    return code + this.#text.slice(copied);
  }

  /** The place and the length of each text that `result()` added, in turns. */
  get additions(): number[] {
    return this.#insertions.flatMap(({ at, text, overwrites }) => (overwrites ? [] : [at, text.length]));
  }
}

/** The place in the script of a place in an editor's result. */
export function originOf(offset: number, additions: number[]): number {
  let added = 0;
  for (let index = 0; index < additions.length; index += 2) {
    const [at, length] = [additions[index] as number, additions[index + 1] as number];
    if (offset < at + added) break;
    if (offset < at + added + length) return at;
    added += length;
  }
  return offset - added;
}
