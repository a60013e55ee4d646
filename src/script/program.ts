// From a script's source to the code that the VM runs: parse, apply the input forms, add the hooks.
import { HOOKS } from "../vm/hooks.ts";
import { arrivingTools, findMistake, type KnownTools } from "./checks.ts";
import { Editor } from "./editor.ts";
import { applyForms } from "./forms.ts";
import { instrument } from "./instrument.ts";
import { parseScript } from "./parse.ts";
import type { ScriptSource } from "./source.ts";
import { pathOf, type Syntax } from "./syntax.ts";

const PROLOGUE = `(async function (${HOOKS}) {`;

export interface Program {
  /** An expression whose value is the script as a function. It has the script's line numbers. */
  code: string;
  syntax: Syntax;
  usesTimers: boolean;
  /** Throws a `Mistake` for a script that is certain to fail. */
  check(known: KnownTools): void;
  /** The tools that the script is certain to call, and that cannot be checked until their namespace has connected. */
  arriving(known: KnownTools): string[];
  /** The place in the script of a line and column of `code`, both counted from 1. */
  locate(line: number, column: number): number;
}

/** Throws a `Mistake` for text that is no script. */
export function compile(source: ScriptSource): Program {
  const syntax = parseScript(source);
  const editor = new Editor(syntax.text);
  const entry = applyForms(syntax, editor);
  instrument(syntax, editor);
  const code = `${PROLOGUE}${editor.result()}\n})`;
  return {
    code,
    syntax,
    check(known) {
      const mistake = findMistake(syntax, entry, known);
      if (mistake) throw mistake;
    },
    arriving: (known) => arrivingTools(syntax, entry, known),
    usesTimers:
      source.text.includes("setTimeout") &&
      syntax.all("CallExpression").some(({ callee }) => /^(globalThis\.)?setTimeout$/.test(pathOf(callee) ?? "")),
    locate(line, column) {
      const lines = code.split("\n", line);
      // The engine counts columns in code points.
      const before = [...(lines.pop() ?? "")].slice(0, column - 1).join("");
      const offset = lines.reduce((sum, { length }) => sum + length + 1, before.length);
      return Math.min(Math.max(0, editor.originOf(offset - PROLOGUE.length)), source.text.trimEnd().length);
    },
  };
}
