// Guesses at what a script that does not parse was meant to be. Each rule gives advice or nothing.
import { clip } from "../base/text.ts";
import { DATA_ADVICE, SHELL_ADVICE, SHELL_COMMAND } from "./unavailable.ts";

interface Failure {
  /** The script without its leading comments. */
  code: string;
  before: string;
  after: string;
}

const backticksIn = (text: string): number => text.match(/(?<!\\)`/g)?.length ?? 0;

function shellExpansion({ before, after }: Failure) {
  const start = before.lastIndexOf("${");
  if (start < 0 || before.includes("}", start) || backticksIn(before.slice(0, start)) % 2 === 0) return undefined;
  const expansion = /^\$\{[^}\n]*\}+/.exec(before.slice(start) + after)?.[0];
  return (
    expansion && `In a template literal, ${clip(expansion, 80)} is read as JavaScript. To keep it as text, write \\\${.`
  );
}

function python({ code }: Failure) {
  const signs =
    /^\s*(def \w+\(.*|(for|if|elif|while|with|class) .*|else|try|except.*):[ \t]*$|^from [\w.]+ import |^import [\w.]+(, ?\w+| as \w+)*$|\bprint\(f["']|\[.* for \w+ in /m;
  return signs.test(code) ? "This is Python. Write the script in JavaScript." : undefined;
}

function shell({ code }: Failure) {
  const line = code.trimStart().split("\n", 1)[0] ?? "";
  const looksLikeCommand =
    SHELL_COMMAND.test(line) || /^(\$ |\.{0,2}\/\w|[\w.-]+ +--?\w|for \w+ in .*; *do|if \[|export \w+=)/.test(line);
  return looksLikeCommand ? SHELL_ADVICE : undefined;
}

const data = ({ code }: Failure) => (/^\s*\{\s*("[^"\n]*"|\w+)\s*:/.test(code) ? DATA_ADVICE : undefined);

function fence({ code }: Failure) {
  return /^[ \t]*```/m.test(code) && backticksIn(code.slice(0, code.search(/^[ \t]*```/m))) === 0
    ? "Send only the code, with no text or fence around it."
    : undefined;
}

const earlyEnd = ({ after }: Failure) => (after.trim() ? undefined : "The script ends too soon: close its brackets.");

function backtick({ before }: Failure) {
  return /[^\\]`[^`\n]{0,40}$/.test(before) && backticksIn(before) >= 2
    ? "If a backtick here is part of a template literal's text, write it as \\`."
    : undefined;
}

function lineBreakInString({ after }: Failure) {
  const [quote] = after;
  const rest = after.slice(1).split("\n", 1)[0] ?? "";
  return (quote === '"' || quote === "'") && !rest.replace(/\\./g, "").includes(quote)
    ? "A quoted string cannot span lines: use \\n or a template literal."
    : undefined;
}

function awaitInCallback({ before, after }: Failure) {
  return /\bawait\s+$/.test(before) || after.startsWith("await")
    ? "await works only at the top level and in async functions: mark the callback async and use Promise.all, or use for...of."
    : undefined;
}

const RULES = [shellExpansion, data, awaitInCallback, shell, fence, earlyEnd, backtick, python, lineBreakInString];
/** Rules look only this far from the error, so that their patterns stay quick on any text. */
const WINDOW_CHARS = 4000;

export function syntaxAdvice(text: string, codeStart: number, offset: number): string | undefined {
  const failure = {
    code: text.slice(codeStart, codeStart + WINDOW_CHARS),
    before: text.slice(0, offset),
    after: text.slice(offset, offset + WINDOW_CHARS),
  };
  return RULES.values()
    .map((rule) => rule(failure))
    .find(Boolean);
}
