declare module "wink-bm25-text-search" {
  export interface Engine {
    defineConfig(config: { fldWeights: Record<string, number>; bm25Params?: { k1?: number; b?: number } }): void;
    definePrepTasks(tasks: ((input: never) => string[])[], field?: string): void;
    addDoc(fields: Record<string, unknown>, id: number): void;
    consolidate(digits: number): void;
    /** The inverse document frequency of each term by its number. */
    getIDF(): number[];
    /** The number of each term. */
    getTokens(): Record<string, number>;
    /** After `consolidate`, `freq` holds the BM25 score of each term by its number. */
    getDocs(): Record<number, { freq: Record<number, number> }>;
  }
  export default function createEngine(): Engine;
}

declare module "wink-porter2-stemmer" {
  export default function stem(word: string): string;
}
