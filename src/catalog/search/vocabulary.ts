// The words of one catalog, and the terms that a word of a query may stand for among them.
import { synonymsOf } from "./synonyms.ts";
import { isStopWord, stemOf, wordsOf } from "./terms.ts";

/** What a match is worth when it is not the word itself. */
const WORTH = { synonym: 0.65, prefix: 0.4, part: 0.6 };
const MIN_AFFIX_CHARS = 4;
const MAX_PART_CHARS = 40;
const MAX_AFFIX_READINGS = 12;
const MAX_FIELD_CHARS = 4000;

const startOf = (word: string): string => word.slice(0, MIN_AFFIX_CHARS - 1);

export class Vocabulary {
  readonly #stems = new Map<string, string>();
  readonly #byStart = new Map<string, string[]>();

  /** The terms of a field of a tool. */
  learn(text: string): string[] {
    const words = wordsOf(text.slice(0, MAX_FIELD_CHARS)).filter((word) => !isStopWord(word));
    return words.map((word) => this.#stems.get(word) ?? this.#add(word));
  }

  /** The term for two words that some tool writes as one, such as "screen shot". */
  joined(word: string, next: string | undefined): string | undefined {
    return next && this.#stems.get(word + next);
  }

  stemOf(word: string): string {
    return this.#stems.get(word) ?? stemOf(word);
  }

  /** Other terms that the word may stand for, each with its worth. */
  standIns(word: string): Map<string, number> {
    const stem = this.stemOf(word);
    const found = new Map<string, number>();
    const add = (term: string, worth: number) =>
      term === stem || found.set(term, Math.max(found.get(term) ?? 0, worth));
    const start = stem.length >= MIN_AFFIX_CHARS && word.startsWith(stem) ? stem : word;
    const mayBePrefix = start.length >= (this.#stems.has(word) ? MIN_AFFIX_CHARS : MIN_AFFIX_CHARS - 1);
    for (const other of (mayBePrefix && this.#byStart.get(startOf(start))) || []) {
      if (found.size >= MAX_AFFIX_READINGS) break;
      if (other.startsWith(start)) add(this.#stems.get(other) as string, WORTH.prefix);
    }
    for (let chars = MIN_AFFIX_CHARS; chars < Math.min(word.length, MAX_PART_CHARS); chars++) {
      for (const part of [word.slice(0, chars), word.slice(-chars)]) {
        const term = this.#stems.get(part);
        if (term && !part.startsWith(start)) add(term, (WORTH.part * chars) / word.length);
      }
    }
    for (const synonym of synonymsOf(stem)) add(synonym, WORTH.synonym);
    return found;
  }

  #add(word: string): string {
    const stem = stemOf(word);
    this.#stems.set(word, stem);
    if (!this.#byStart.has(startOf(word))) this.#byStart.set(startOf(word), []);
    this.#byStart.get(startOf(word))?.push(word);
    return stem;
  }
}
