// All that is done with a script's tree: parse, apply the input forms, add the hooks, look for mistakes.
// Questions and answers are plain data, so that another thread can do the work.
import { HOOKS } from "../vm/hooks.ts";
import type { Runnable } from "../vm/protocol.ts";
import { Editor } from "./editor.ts";
import { allFindings, certainFindings, type Finding } from "./findings.ts";
import { applyForms } from "./forms.ts";
import { instrument } from "./instrument.ts";
import { parseScript } from "./parse.ts";
import type { ScriptSource } from "./source.ts";
import { pathOf, type Syntax } from "./syntax.ts";

export const PROLOGUE = `(async function (${HOOKS}) {`;
/** The names through which a script can reach `store`. One that has none of them is not given that global. */
const MAY_STORE = /\b(store|globalThis|eval|Function)\b/;

export interface Compiled extends Runnable {
  /** The editor's, for finding a place of `code` in the script. */
  additions: number[];
}

export interface Analysis {
  compiled: Compiled;
  syntax: Syntax;
  allFindings(): Finding[];
  certainFindings(): Finding[];
}

/** Throws a `Mistake` for text that is no script. */
export function analyse(source: ScriptSource): Analysis {
  const syntax = parseScript(source);
  const editor = new Editor(syntax.text);
  const entry = applyForms(syntax, editor);
  instrument(syntax, editor);
  const code = `${PROLOGUE}${editor.result()}\n})`;
  const usesTimers =
    syntax.text.includes("setTimeout") &&
    syntax.all("CallExpression").some(({ callee }) => /^(globalThis\.)?setTimeout$/.test(pathOf(callee) ?? ""));
  const mayStore = MAY_STORE.test(syntax.text) && syntax.all("Identifier").some(({ name }) => MAY_STORE.test(name));
  return {
    compiled: { code, usesTimers, mayStore, additions: editor.additions },
    syntax,
    allFindings: () => allFindings(syntax),
    certainFindings: () => certainFindings(syntax, entry),
  };
}
