// Scores every term of every tool with BM25 over weighted fields.
import createEngine from "wink-bm25-text-search";
import type { ToolSpec } from "../../api/tool.ts";
import { isObject } from "../../base/json.ts";
import { localName } from "../names.ts";
import type { Vocabulary } from "./vocabulary.ts";

const FIELD_WEIGHTS = { name: 4, summary: 1, description: 1, namespace: 4, about: 0.15, parameters: 0.3 };
const BM25 = { k1: 2.5, b: 0.6 };
/** The engine refuses to work on fewer documents. */
const MIN_DOCUMENTS = 3;
const BATCH_TOOLS = 200;
const MAX_DIGITS = 9;

/** One term in one tool. */
export interface Posting {
  id: number;
  /** BM25's score without the term's rarity, which only the whole catalog can tell. */
  strength: number;
  /** How much of the tool's name the term is. */
  nameShare: number;
}

function parameterText(schema: unknown, depth = 2): string {
  if (!isObject(schema) || !isObject(schema.properties) || depth === 0) return "";
  const parts = Object.entries(schema.properties).map(([name, property]) => {
    if (!isObject(property)) return name;
    const choices = Array.isArray(property.enum) ? property.enum.filter((value) => typeof value === "string") : [];
    const description = typeof property.description === "string" ? property.description : "";
    return [name, description, ...choices, parameterText(property.items ?? property, depth - 1)].join(" ");
  });
  return parts.join(" ");
}

function fieldsOf(tool: ToolSpec): Record<keyof typeof FIELD_WEIGHTS, string> {
  const { description = "", namespace } = tool;
  return {
    name: localName(tool),
    summary: description.trim().split(/\.\s|\n|。/, 1)[0] ?? "",
    description,
    namespace: namespace?.name.replace(/^mcp__/, "") ?? "",
    about: namespace?.description ?? "",
    parameters: parameterText(tool.parameters),
  };
}

/**
 * Adds the tools to `postings`, and yields wherever the work may pause. The engine scores all that it holds in one
 * step, so it gets a batch at a time. Each batch is an even sample, so that all have the same mean length.
 */
export function* addPostings(
  tools: readonly ToolSpec[],
  vocabulary: Vocabulary,
  postings: Map<string, Posting[]>,
): Generator<void> {
  const learnt = new Map<string, string[]>();
  const termsOf = (text = "") => {
    if (!learnt.has(text)) learnt.set(text, vocabulary.learn(text));
    return learnt.get(text) as string[];
  };
  const batches = Math.ceil(tools.length / BATCH_TOOLS);
  for (const ids of Map.groupBy(tools.keys(), (id) => id % batches).values()) {
    const engine = createEngine();
    engine.defineConfig({ fldWeights: FIELD_WEIGHTS, bm25Params: BM25 });
    engine.definePrepTasks([termsOf]);
    for (const id of ids) yield engine.addDoc(fieldsOf(tools[id] as ToolSpec), id);
    for (let spare = ids.length; spare < MIN_DOCUMENTS; spare++) engine.addDoc(fieldsOf({ name: "" }), -spare);
    yield engine.consolidate(MAX_DIGITS);

    const terms: string[] = [];
    for (const [term, number] of Object.entries(engine.getTokens())) terms[number] = term;
    const rarities = engine.getIDF();
    for (const id of ids) {
      const name = termsOf(localName(tools[id] as ToolSpec));
      for (const [number, score] of Object.entries(engine.getDocs()[id]?.freq ?? {})) {
        const term = terms[Number(number)] as string;
        const strength = score / (rarities[Number(number)] as number);
        if (!postings.has(term)) postings.set(term, []);
        postings.get(term)?.push({ id, strength, nameShare: name.includes(term) ? 1 / name.length : 0 });
      }
      yield;
    }
  }
}
