// Which tools a person's prompt asks for, if any. Unlike a search, most prompts should find nothing.
import type { ToolSpec } from "../api/tool.ts";
import { clipMiddle, spelling } from "../base/text.ts";
import type { Catalog } from "./catalog.ts";
import type { ToolGroup } from "./groups.ts";
import { BUILTIN } from "./names.ts";
import { isEveryday } from "./search/everyday.ts";
import { type Hit, tellingWords } from "./search/index.ts";

/** A long prompt says what it wants at its start or its end, around whatever was pasted. */
const PROMPT_CHARS = 1200;
const EVERYDAY_WORTH = 0.35;
/** The evidence that a match needs, for each unit of `chanceOf`. */
const CLEAR = 0.53;
/** Smooths `chanceOf` for a small catalog and a short prompt, where a single word would otherwise decide. */
const USUAL = { tools: 30, words: 10 };
const JUDGED_HITS = 3;
const MAX_TOOLS = 6;
/** A tool is wanted with the best one when it has this share of its score. */
const CLOSE_SHARE = 0.45;
const MAX_NAME_WORDS = 3;
const SERVER_WORD = /^(mcp|server|tools?|namespace)$/;

export interface Wanted {
  /** Best first. */
  tools: ToolSpec[];
  /** The namespaces that the prompt names, or else that of the best tool. */
  groups: ToolGroup[];
}

const evidenceOf = ({ matches }: Hit): number =>
  matches.reduce((sum, { word, strength }) => sum + strength * (isEveryday(word) ? EVERYDAY_WORTH : 1), 0);

/** The best match that is mere chance grows with the logarithm of the tools, and with the root of the words. */
const chanceOf = (tools: number, words: number): number =>
  Math.log(tools + USUAL.tools) * Math.sqrt(Math.max(1, words / USUAL.words));

/** Of a file's path only the extension tells of a tool, and of an address only the host. */
const withoutPaths = (prompt: string): string =>
  prompt
    .replace(/\b\w+:\/\/([\w.-]+)\S*/g, (_, host: string) => host.replaceAll(".", " "))
    .replace(/(?<![\w.~-])[\w.~-]*[/\\][\w./\\-]*\.(\w+)/g, "$1");

/** Each run of a few words, spelt as one. */
function phrasesIn(prompt: string): Set<string> {
  const words = prompt.split(/['’]s\b|__|[^\w./-]+/).map(spelling);
  const runsFrom = (at: number) =>
    Array.from({ length: MAX_NAME_WORDS }, (_, more) => words.slice(at, at + more + 1).join(""));
  return new Set(words.flatMap((_, at) => runsFrom(at)));
}

function namedGroups(prompt: string, groups: readonly ToolGroup[]): ToolGroup[] {
  const phrases = phrasesIn(prompt);
  const isSaid = (name: string) => {
    const words = name.toLowerCase().split(/[^\p{L}\p{N}\p{M}]+/u);
    const core = words.filter((word) => !SERVER_WORD.test(word)).join("");
    if (/[^\0-\x7f]/.test(core)) return spelling(prompt).includes(spelling(core));
    // "memory" is a server only in "the memory server".
    const forms = [`mcp${core}`, `${core}mcp`, `${core}server`, `${core}tool`, `${core}tools`];
    return core !== "" && [...forms, ...(isEveryday(core) ? [] : [core])].some((form) => phrases.has(form));
  };
  return groups.filter(({ namespace: { name, aliases = [] } }) => name !== BUILTIN && [name, ...aliases].some(isSaid));
}

/** `isCandidate` tells the tools that the model has not been shown in any other way. */
export async function wantedBy(
  prompt: string,
  catalog: Catalog,
  isCandidate: (tool: ToolSpec) => boolean,
): Promise<Wanted> {
  const text = withoutPaths(clipMiddle(prompt, PROMPT_CHARS));
  const words = tellingWords(text);
  const toolOf = ({ id }: Hit) => catalog.tools[id] as ToolSpec;
  const hits = (await catalog.index()).rank(words).filter((hit) => isCandidate(toolOf(hit)));
  const named = namedGroups(text, catalog.groups).filter(({ tools }) => tools.some(isCandidate));

  const needed = CLEAR * chanceOf(catalog.tools.length, words.length);
  const clear = hits.slice(0, JUDGED_HITS).filter((hit) => evidenceOf(hit) > needed);
  const lists = named.map(({ namespace }) => hits.filter((hit) => toolOf(hit).namespace?.name === namespace.name));
  // Beside a namespace that the prompt names, any other tool must make its own case.
  if (clear.length > 0) lists.unshift(named.length > 0 ? clear : hits);
  const bests = lists.map((list) =>
    list.slice(0, MAX_TOOLS).filter(({ score }) => score >= CLOSE_SHARE * (list[0]?.score ?? 0)),
  );
  // In turns, so that a prompt that names two servers gets the best of both.
  const inTurns = Array.from({ length: MAX_TOOLS }, (_, rank) => bests.flatMap((list) => list[rank] ?? []));
  const tools = [...new Set(inTurns.flat())].slice(0, MAX_TOOLS).map(toolOf);
  const home = catalog.groups.filter(({ namespace }) => namespace.name === tools[0]?.namespace?.name);
  return { tools, groups: named.length > 0 ? named : home };
}
