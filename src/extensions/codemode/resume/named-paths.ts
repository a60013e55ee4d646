// The words in a call's arguments that could be paths, for tools whose arguments are not known.
import { isObject } from "../../../base/json.ts";

/** The middle of a longer text is content, and no path or command. */
const END_CHARS = 1000;
const MAX_TEXTS = 1000;
const BETWEEN_WORDS = /[\s"'`;|&<>()=]+/;
const REDIRECTION = /(?:(?<![>=-])>\|?|\btee )\s*(?:"([^"]+)"|'([^']+)'|([^\s"'`;|&<>()]+))/g;
const QUOTED = /"([^"\n]+)"|'([^'\n]+)'/g;

function* textsIn(value: unknown): Generator<string> {
  if (typeof value === "string")
    yield* value.length > 2 * END_CHARS ? [value.slice(0, END_CHARS), value.slice(-END_CHARS)] : [value];
  else if (Array.isArray(value) || isObject(value)) for (const item of Object.values(value)) yield* textsIn(item);
}

const captured = (text: string, pattern: RegExp): string[] =>
  Array.from(text.matchAll(pattern), (groups) => groups.slice(1).join(""));

/** Each text, each word of it and what it quotes. `replaced` are those to which a shell would send output. */
export function namedPaths(args: unknown): { named: Set<string>; replaced: Set<string> } {
  const texts = [...textsIn(args).take(MAX_TEXTS)];
  return {
    named: new Set(texts.flatMap((text) => [text, ...text.split(BETWEEN_WORDS), ...captured(text, QUOTED)])),
    replaced: new Set(texts.flatMap((text) => captured(text, REDIRECTION))),
  };
}
