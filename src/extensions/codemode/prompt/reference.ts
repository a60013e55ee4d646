// What a model rarely needs, and so looks up with api("codemode") or api("models") rather than read in every request.
import type { Settings } from "../../../base/settings.ts";
import { count } from "../../../base/text.ts";
import { CLASSIFY_CONTEXT, IMAGES_CONTEXT, IMAGES_OPTIONS } from "../models/arguments.ts";

const MODELS = `type ImageBlock = { type: "image"; data: string; mimeType: string };
type Model = { provider: string; id: string; name?: string; input?: ("text" | "image")[] };
/** Provider errors resolve: check stopReason. */
type Outcome = { stopReason: "stop" | "error" | "aborted"; errorMessage?: string };
declare const models: {
/** Those with working credentials. Chat models are listed but cannot be run. */
getAvailableOfType(type: "classifier" | "image" | "chat", provider?: string): Promise<Model[]>;
getModelsOfType(type: string, provider?: string): Promise<Model[]>;
getModelOfType(type: string, provider: string, id: string): Promise<Model | undefined>;
/** Answers every question about state. For many items, make one call each under Promise.all. */
classify(model: Model, context: ${CLASSIFY_CONTEXT}): Promise<Outcome & { answers: Record<string, { choice: string; probabilities: Record<string, number>; confidence: number } | { score: number /* index into criteria */; confidence: number } | { probability: number /* of true */ }> }>;
/** Can take minutes. Show each image block with image(block); never print its data. */
generateImages(model: Model, context: ${IMAGES_CONTEXT}, options?: ${IMAGES_OPTIONS}): Promise<Outcome & { output: ({ type: "text"; text: string } | ImageBlock)[] }>;
};`;

export interface Abilities {
  hasModels: boolean;
  canResume: boolean;
}

export function referenceTopics({ limits }: Settings, { hasModels, canResume }: Abilities): Record<string, string> {
  const codemode = [
    "searchTools(query, { limit?, namespace? }): Promise<{ name, description, namespace }[]>. Call a hit as tools[hit.name](args).",
    "describeTool(name): Promise<string>, the whole declaration. describeNamespace(name): Promise<{ name, description?, instructions?, tools: string[] }>.",
    'api({ query, namespace?, limit? }) searches; api() lists namespaces; "name" in tools tests for a tool.',
    "An MCP result is { content, structuredContent?, isError? }. r.json() is its data, whose fields also read through (r.items).",
    "image(x) takes an image block or a base64 data: URL of a PNG, JPEG, GIF or WebP.",
    `store(key, undefined) deletes. Writes are kept only if the script succeeds. Up to ${count(limits.storeValueChars)} characters a value and ${count(limits.storeTotalChars)} in all.`,
    `Await every call: one still running at the end is cancelled and fails the script. ${limits.concurrency} run at once, and ${count(limits.calls)} in all.`,
    `Output past ${count(limits.shownTokens)} tokens is cut. Effects are never undone.`,
    canResume &&
      'After a failure, // @options: {"resume": true} gives the next script the results of the calls that finished, and does not repeat them.',
    "Also there: URL, URLSearchParams, TextEncoder, TextDecoder, atob, btoa, structuredClone, Intl, crypto.randomUUID, setTimeout.",
  ];
  return { codemode: codemode.filter(Boolean).join("\n"), ...(hasModels && { models: MODELS }) };
}
