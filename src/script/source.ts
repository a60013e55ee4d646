// From the text that was submitted to the script in it. Wrappers are blanked, not cut, so every line keeps its number.
import { isObject, tryParseJson } from "../base/json.ts";
import { type Limits, theLimit } from "../base/limits.ts";
import { badOptions, CodemodeSourceError, OPTIONS_COMMENT, parseOptions, type ScriptOptions } from "./options.ts";

export interface ScriptSource {
  /** The code, with `\n` line ends. */
  text: string;
  options: ScriptOptions;
  /** Where the code starts, after the leading comments. */
  codeStart: number;
}

const LEADING_COMMENT = /\s*(?:\/\/([^\r\n\u2028\u2029]*)|\/\*[\s\S]*?\*\/)/y;
const OPENING_FENCE = /\s*(`{3,}|~{3,})[ \t]*[\w+-]*[ \t\r]*\n/y;

export const blank = (text: string): string => text.replace(/[^\n]+/g, ({ length }) => " ".repeat(length));

export const blanked = (text: string, start: number, end: number): string =>
  text.slice(0, start) + blank(text.slice(start, end)) + text.slice(end);

/** The first line end says how the script was saved. Any other CR may be a raw block's own. */
const withLineFeeds = (text: string): string => text.replaceAll(/\r\n?|\n/.exec(text)?.[0] ?? "\n", "\n");

function withoutEnvelope(input: string): string {
  const envelope = input.trimStart().startsWith("{") && tryParseJson(input.trim());
  if (!isObject(envelope) || typeof envelope.code !== "string") return input;
  const { code, ...options } = envelope;
  const [extra] = Object.keys(options);
  if (extra !== undefined) throw badOptions(`${extra} stands beside the code, where it would be ignored`);
  return code;
}

function leadingComments(text: string): { end: number; lines: string[] } {
  const found = { end: 0, lines: [] as string[] };
  for (;;) {
    LEADING_COMMENT.lastIndex = found.end;
    const match = LEADING_COMMENT.exec(text);
    if (!match) return found;
    found.end += match[0].length;
    if (match[1]) found.lines.push(match[1]);
  }
}

function withoutFence(text: string): string {
  const start = leadingComments(text).end;
  OPENING_FENCE.lastIndex = start;
  const [opening, fence] = OPENING_FENCE.exec(text) ?? [];
  const body = text.trimEnd();
  if (!opening || !fence || !body.endsWith(fence) || body.length < start + opening.length + fence.length) return text;
  return blanked(blanked(text, start, start + opening.length), body.length - fence.length, body.length);
}

const withoutShebang = (text: string): string => text.replace(/^#!.*/, "");

export function readSource(input: string, limits: Pick<Limits, "sourceBytes">): ScriptSource {
  if (input.length > limits.sourceBytes || Buffer.byteLength(input) > limits.sourceBytes) {
    const advice = "Nothing ran. Have the script read large data with a tool.";
    throw new CodemodeSourceError(`The script is over ${theLimit(limits, "sourceBytes", "bytes")}. ${advice}`);
  }
  const text = withoutFence(withoutShebang(withLineFeeds(withoutEnvelope(input).replace(/^\uFEFF/, ""))));
  const { end, lines } = leadingComments(text);
  if (text.slice(end).trim() === "") throw new CodemodeSourceError("The script has no code.");
  const [json, second] = lines.flatMap((line) => OPTIONS_COMMENT.exec(line)?.[1] ?? []);
  if (second !== undefined) throw badOptions("there are two");
  return { text, options: json === undefined ? {} : parseOptions(json), codeStart: end };
}
