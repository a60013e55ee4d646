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

/** One term in one tool. */
export interface Posting {
  id: number;
  score: number;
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

/** The engine's own search weighs all terms alike, so its scores are taken out to be weighed by the caller. */
export function postingsOf(tools: readonly ToolSpec[], vocabulary: Vocabulary): Map<string, Posting[]> {
  const engine = createEngine();
  const learnt = new Map<string, string[]>();
  const termsOf = (text = "") => {
    if (!learnt.has(text)) learnt.set(text, vocabulary.learn(text));
    return learnt.get(text) as string[];
  };
  engine.defineConfig({ fldWeights: FIELD_WEIGHTS, bm25Params: BM25 });
  engine.definePrepTasks([termsOf]);
  for (let id = 0; id < Math.max(tools.length, MIN_DOCUMENTS); id++) {
    const tool = tools[id] ?? { name: "" };
    const { description = "", namespace } = tool;
    const fields = {
      name: localName(tool),
      summary: description.trim().split(/\.\s|\n|。/, 1)[0] ?? "",
      description,
      namespace: namespace?.name.replace(/^mcp__/, "") ?? "",
      about: namespace?.description ?? "",
      parameters: parameterText(tool.parameters),
    };
    engine.addDoc(fields, id);
  }
  engine.consolidate();

  const terms: string[] = [];
  for (const [term, number] of Object.entries(engine.getTokens())) terms[number] = term;
  const postings = new Map(terms.map((term): [string, Posting[]] => [term, []]));
  for (const [id, tool] of tools.entries()) {
    const name = termsOf(localName(tool));
    for (const [number, score] of Object.entries(engine.getDocs()[id]?.freq ?? {})) {
      const term = terms[Number(number)] as string;
      postings.get(term)?.push({ id, score, nameShare: name.includes(term) ? 1 / name.length : 0 });
    }
  }
  return postings;
}
