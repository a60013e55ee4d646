// What a model rarely needs, and so looks up with api("codemode") or api("models") rather than read in every request.
import type { Settings } from "../../../base/settings.ts";
import { count, duration } from "../../../base/text.ts";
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
  canUndo?: boolean;
  /** Whether the script is a job of `codemode run`. */
  hasInput?: boolean;
}

export function referenceTopics(settings: Settings, abilities: Abilities): Record<string, string> {
  const { limits, keepsStore, savesFiles } = settings;
  const { hasModels, canResume, canUndo, hasInput } = abilities;
  /** A limit that a host has lifted is not worth a word. */
  const bounded = (limit: number, write: (amount: string) => string) => (limit < Infinity ? write(count(limit)) : "");
  const codemode = [
    "searchTools(query, { limit?, namespace? }): Promise<{ name, description, namespace }[]>. Call a hit as tools[hit.name](args). ALL_TOOLS lists every tool.",
    "describeTool(name): Promise<string>, the whole declaration. describeNamespace(name): Promise<{ name, description?, instructions?, tools: string[] }>.",
    'api({ query, namespace?, limit? }) searches; api() lists namespaces; "name" in tools tests for a tool.',
    "An MCP result is { content, structuredContent?, isError? }. String(r) is its text and r.json() its data, whose fields also read through (r.items). An integer past 2^53 comes as a string of digits: pass it back as it is.",
    "<<'END', where an expression starts, is the following lines up to the line END, with nothing escaped or filled in. The rest of its own line is code: await tools.write({ path, content: <<'END' });",
    "image(x) takes an image block or a base64 data: URL of a PNG, JPEG, GIF or WebP. console.log() prints, and exit() ends the script.",
    keepsStore
      ? `store(key, json) and keep(key, json) save a value for load(key) in later scripts, and undefined deletes it. store holds only if the script succeeds, up to ${count(limits.storeValueChars)} characters a value and ${count(limits.storeTotalChars)} in all. keep holds even if it fails, up to ${count(limits.keptBytes)} bytes in all.`
      : "store(key, json) and load(key) last for one script.",
    `Await every call: one still running at the end is cancelled and fails the script. ${count(limits.concurrency)} run at once${bounded(limits.calls, (most) => `, and ${most} in all`)}.`,
    `A call that a rate limit turns away is sent again after the delay it states, for up to ${duration(limits.rateLimitWaitMs)}.`,
    bounded(limits.timeoutMs, () => `A script has ${duration(limits.timeoutMs)} unless timeout_ms says otherwise.`),
    bounded(
      limits.shownTokens,
      (most) => `Output past ${most} tokens is cut${savesFiles ? ", and the notice says where the rest is" : ""}.`,
    ),
    `A failure undoes no effect.${canUndo ? " The user can put back what write and edit changed with /codemode undo." : ""}`,
    canResume &&
      'After a failure, // @options: {"resume": true} gives the next script the results of the calls that finished, and does not repeat them.',
    hasInput && "input holds each --arg NAME=VALUE as a string, and --input as input.text. exit(n) sets the exit code.",
    "Also there: URL, URLSearchParams, TextEncoder, TextDecoder, atob, btoa, structuredClone, Intl, crypto.randomUUID, setTimeout.",
  ];
  return { codemode: codemode.filter(Boolean).join("\n"), ...(hasModels && { models: MODELS }) };
}
