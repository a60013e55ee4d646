// Ranks tools for a query. Each of its words scores by the best of the terms that it may stand for.
import type { ToolSpec } from "../../api/tool.ts";
import { spelling } from "../../base/text.ts";
import { localName } from "../names.ts";
import { type Posting, postingsOf } from "./postings.ts";
import { isStopWord, stemOf, wordsOf } from "./terms.ts";
import { Vocabulary } from "./vocabulary.ts";

/** The most that a score grows when the query has every word of the tool's name, and the tool every word of the query. */
const BOOST = { name: 0.8, query: 0.5 };
/** A tool gains this share of the best score in its namespace, as a query often says which server better than which tool. */
const NAMESPACE_SHARE = 0.2;

interface Hit {
  tool: ToolSpec;
  score: number;
  nameShare: number;
  /** How many of the query's words it matches, the last of them, and its best score for that one. */
  words: number;
  lastWord: number;
  best: number;
}

function countMatch(hit: Hit, word: number, score: number): void {
  if (hit.lastWord !== word) {
    hit.words++;
    hit.lastWord = word;
    hit.best = 0;
  }
  if (score <= hit.best) return;
  hit.score += score - hit.best;
  hit.best = score;
}

export class SearchIndex {
  readonly #tools: readonly ToolSpec[];
  readonly #vocabulary = new Vocabulary();
  readonly #postings: Map<string, Posting[]>;
  readonly #byName: Map<string, ToolSpec[]>;

  constructor(tools: readonly ToolSpec[]) {
    this.#tools = tools;
    this.#postings = postingsOf(tools, this.#vocabulary);
    this.#byName = Map.groupBy(tools, (tool) => spelling(localName(tool)));
  }

  /** Every tool that matches, best first. A tool's own name finds it first, and an empty query lists them all. */
  search(query: string, within?: readonly ToolSpec[]): ToolSpec[] {
    const name = query.trim();
    if (name === "" || name === "*") return [...(within ?? this.#tools)];
    const ranked = this.#rank(query);
    const named = /\s/.test(name) ? undefined : this.#byName.get(spelling(localName({ name })));
    const ordered = named
      ? [...new Set([...ranked.filter((tool) => named.includes(tool)), ...named, ...ranked])]
      : ranked;
    const allowed = within && new Set(within);
    return allowed ? ordered.filter((tool) => allowed.has(tool)) : ordered;
  }

  #rank(query: string): ToolSpec[] {
    const all = wordsOf(query);
    const telling = all.filter((word) => !isStopWord(word));
    const words = [...new Set(telling.length > 0 ? telling : all)];
    const hits: Hit[] = [];
    /** A term counts towards a name once, at its best weight, however many words stand for it. */
    const nameWeights = new Map<string, number>();
    const hitOf: (Hit | undefined)[] = new Array(this.#tools.length);
    for (const [index, word] of words.entries()) {
      for (const [term, weight] of this.#readings(word, words[index + 1])) {
        const nameWeight = Math.max(0, Math.sqrt(weight) - (nameWeights.get(term) ?? 0));
        nameWeights.set(term, nameWeight + (nameWeights.get(term) ?? 0));
        for (const { id, score, nameShare } of this.#postings.get(term) ?? []) {
          let hit = hitOf[id];
          if (!hit) {
            hit = { tool: this.#tools[id] as ToolSpec, score: 0, nameShare: 0, words: 0, lastWord: -1, best: 0 };
            hitOf[id] = hit;
            hits.push(hit);
          }
          countMatch(hit, index, weight * score);
          hit.nameShare += nameShare * nameWeight;
        }
      }
    }
    const tops = new Map<string | undefined, number>();
    for (const hit of hits) {
      const namespace = hit.tool.namespace?.name;
      hit.score *= (1 + BOOST.name * hit.nameShare) * (1 + (BOOST.query * hit.words) / words.length);
      if (hit.score > (tops.get(namespace) ?? 0)) tops.set(namespace, hit.score);
    }
    for (const hit of hits) hit.score += NAMESPACE_SHARE * (tops.get(hit.tool.namespace?.name) ?? 0);
    return hits.sort((a, b) => b.score - a.score).map(({ tool }) => tool);
  }

  /** The terms that a query's word may stand for, each with its weight. */
  #readings(word: string, next: string | undefined): Map<string, number> {
    const stem = stemOf(word);
    const readings = this.#vocabulary.standIns(word);
    // A rare stand-in must not outscore the common word that was asked for.
    for (const [term, worth] of readings)
      readings.set(term, worth * Math.min(1, this.#rarity(stem) / this.#rarity(term)));
    return readings.set(this.#vocabulary.joined(word, next) ?? stem, 1).set(stem, 1);
  }

  /** BM25's inverse document frequency. */
  #rarity(term: string): number {
    return Math.log((this.#tools.length + 1) / ((this.#postings.get(term)?.length ?? 0) + 0.5));
  }
}
