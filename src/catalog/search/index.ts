// Ranks tools for a query. Each of its words scores by the best of the terms that it may stand for.

import type { ToolSpec } from "../../api/tool.ts";
import { inSlices } from "../../base/slices.ts";
import { spelling } from "../../base/text.ts";
import { localName } from "../names.ts";
import { addPostings, type Posting } from "./postings.ts";
import { isStopWord, wordsOf } from "./terms.ts";
import { Vocabulary } from "./vocabulary.ts";

/** The most that a score grows when the query has every word of the tool's name, and the tool every word of the query. */
const BOOST = { name: 0.8, query: 0.5 };
/** A tool gains this share of the best score in its namespace, as a query often says which server better than which tool. */
const NAMESPACE_SHARE = 0.2;

export interface Hit {
  /** The tool's place in the list that was indexed. */
  id: number;
  score: number;
  /** How much of the tool's name the query has. */
  nameShare: number;
  /** The query's words that it matches, each by its best reading. `strength` is about 1 for a single mention. */
  matches: { word: string; score: number; strength: number }[];
}

/** The words of a query that a search goes by. */
export function tellingWords(query: string): string[] {
  const all = wordsOf(query);
  const telling = all.filter((word) => !isStopWord(word));
  return [...new Set(telling.length > 0 ? telling : all)];
}

export class SearchIndex {
  readonly tools: readonly ToolSpec[];
  readonly #vocabulary = new Vocabulary();
  readonly #postings = new Map<string, Posting[]>();
  readonly #names: string[];
  readonly #building: Generator<void>;
  #ready: Promise<this> | undefined;

  constructor(tools: readonly ToolSpec[]) {
    this.tools = tools;
    this.#names = tools.map((tool) => spelling(localName(tool)));
    this.#building = addPostings(tools, this.#vocabulary, this.#postings);
  }

  /** Builds it in slices. Without this, the first search builds it in one step, which suits only a few tools. */
  ready(): Promise<this> {
    this.#ready ??= inSlices(this.#building).then(() => this);
    return this.#ready;
  }

  /** The ids of the tools that match, best first. A tool's own name finds it first, and an empty query lists them all. */
  search(query: string): number[] {
    const name = query.trim();
    if (name === "" || name === "*") return [...this.tools.keys()];
    const ranked = this.rank(tellingWords(query)).map(({ id }) => id);
    if (/\s/.test(name)) return ranked;
    const wanted = spelling(localName({ name }));
    const isNamed = (id: number) => this.#names[id] === wanted;
    return [...new Set([...ranked.filter(isNamed), ...this.#names.keys().filter(isNamed), ...ranked])];
  }

  rank(words: readonly string[]): Hit[] {
    while (!this.#building.next().done);
    const hits: Hit[] = [];
    /** A term counts towards a name once, at its best weight, however many words stand for it. */
    const nameWeights = new Map<string, number>();
    const hitOf: (Hit | undefined)[] = new Array(this.tools.length);
    for (const [index, word] of words.entries()) {
      for (const [term, weight] of this.#readings(word, words[index + 1])) {
        const nameWeight = Math.max(0, Math.sqrt(weight) - (nameWeights.get(term) ?? 0));
        nameWeights.set(term, nameWeight + (nameWeights.get(term) ?? 0));
        const [postings = [], rarity] = [this.#postings.get(term), this.#rarity(term)];
        for (const { id, strength, nameShare } of postings) {
          let hit = hitOf[id];
          if (!hit) {
            hit = { id, score: 0, nameShare: 0, matches: [] };
            hitOf[id] = hit;
            hits.push(hit);
          }
          hit.nameShare += nameShare * nameWeight;
          const score = weight * strength * rarity;
          const last = hit.matches.at(-1);
          const rival = last?.word === word ? last.score : 0;
          if (score <= rival) continue;
          if (rival > 0) hit.matches.pop();
          hit.matches.push({ word, score, strength: weight * strength });
          hit.score += score - rival;
        }
      }
    }
    const tops = new Map<string | undefined, number>();
    const namespaceOf = ({ id }: Hit) => this.tools[id]?.namespace?.name;
    for (const hit of hits) {
      hit.score *= (1 + BOOST.name * hit.nameShare) * (1 + (BOOST.query * hit.matches.length) / words.length);
      if (hit.score > (tops.get(namespaceOf(hit)) ?? 0)) tops.set(namespaceOf(hit), hit.score);
    }
    for (const hit of hits) hit.score += NAMESPACE_SHARE * (tops.get(namespaceOf(hit)) ?? 0);
    return hits.sort((a, b) => b.score - a.score || a.id - b.id);
  }

  /** The terms that a query's word may stand for, each with its weight. */
  #readings(word: string, next: string | undefined): Map<string, number> {
    const stem = this.#vocabulary.stemOf(word);
    const readings = this.#vocabulary.standIns(word);
    // A rare stand-in must not outscore the common word that was asked for.
    for (const [term, worth] of readings)
      readings.set(term, worth * Math.min(1, this.#rarity(stem) / this.#rarity(term)));
    return readings.set(this.#vocabulary.joined(word, next) ?? stem, 1).set(stem, 1);
  }

  /** BM25's inverse document frequency. */
  #rarity(term: string): number {
    return Math.log((this.tools.length + 1) / ((this.#postings.get(term)?.length ?? 0) + 0.5));
  }
}
