// Guesses at what a script that does not parse was meant to be. Each rule gives advice or nothing.
import { clip } from "../base/text.ts";
import { DATA_ADVICE, RAW_ADVICE, SHELL_ADVICE, SHELL_COMMAND } from "./unavailable.ts";

/** Rules look only this far from the error, so that their patterns stay quick on any text. */
const WINDOW_CHARS = 4000;
const PYTHON =
  /^\s*(def \w+\(.*|(for|if|elif|while|with|class) .*|else|try|except.*):[ \t]*$|^from [\w.]+ import |^import [\w.]+(, ?\w+| as \w+)*$|\bprint\(f["']|\[.* for \w+ in /m;
const SHELL_SYNTAX = /^(\$ |\.{0,2}\/\w|[\w.-]+ +--?\w|for \w+ in .*; *do|if \[|export \w+=)/;

const backticksIn = (text: string): number => text.match(/(?<!\\)`/g)?.length ?? 0;

/** The `${…}` of a template literal that the error is in. */
function expansionAt(before: string, after: string): string {
  const start = before.lastIndexOf("${");
  if (start < 0 || before.includes("}", start) || backticksIn(before.slice(0, start)) % 2 === 0) return "";
  return clip(/^\$\{[^}\n]*\}+/.exec(before.slice(start) + after)?.[0] ?? "", 80);
}

export function syntaxAdvice(text: string, codeStart: number, offset: number, message: string): string | undefined {
  const code = text.slice(codeStart, codeStart + WINDOW_CHARS);
  const [before, after] = [text.slice(0, offset), text.slice(offset, offset + WINDOW_CHARS)];
  const justBefore = before.slice(-WINDOW_CHARS);
  const firstLine = code.trimStart().split("\n", 1)[0] ?? "";
  const fenceAt = code.search(/^[ \t]*```/m);
  const expansion = expansionAt(before, after);
  const rules: [fits: unknown, advice: string][] = [
    [/\busing $/.test(justBefore), "This engine lacks using declarations: use try and finally."],
    [after.startsWith("<<"), "A raw block opens with <<'END', where an expression starts."],
    [
      expansion,
      `In a template literal, ${expansion} is read as JavaScript. To keep it as text, write \\\${. ${RAW_ADVICE}`,
    ],
    [/^\s*\{\s*("[^"\n]*"|\w+)\s*:/.test(code), DATA_ADVICE],
    [
      /\bawait\s+$/.test(justBefore) || after.startsWith("await"),
      "await works only at the top level and in async functions: mark the callback async and use Promise.all, or use for...of.",
    ],
    [SHELL_COMMAND.test(firstLine) || SHELL_SYNTAX.test(firstLine), SHELL_ADVICE],
    [fenceAt >= 0 && !backticksIn(code.slice(0, fenceAt)), "Send only the code, with no text or fence around it."],
    [!after.trim(), "The script ends too soon: close its brackets."],
    [
      (/[^\\]`[^`\n]{0,40}$|[^\\]```/.test(justBefore) && backticksIn(before) >= 2) ||
        /^`[^`]*`(--|\+\+|=)/.test(after),
      `If a backtick here is part of a template literal's text, write it as \\\`. ${RAW_ADVICE}`,
    ],
    [PYTHON.test(code), "This is Python. Write the script in JavaScript."],
    [/^(["'])(?:\\.|(?!\1)[^\\\n])*(\n|$)/.test(after), `A quoted string cannot span lines: write \\n. ${RAW_ADVICE}`],
    [/escape/i.test(message), `A backslash starts an escape. To keep it as text, write \\\\. ${RAW_ADVICE}`],
  ];
  return rules.find(([fits]) => fits)?.[1];
}
