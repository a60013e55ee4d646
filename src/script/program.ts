// A compiled script as the host uses it. A long one is analysed on another thread, as that takes up to seconds.
import { type Analysis, analyse, type Compiled, PROLOGUE } from "./analysis.ts";
import { askAnalyst } from "./analyst.ts";
import { arrivingTools, firstMistake, type KnownTools } from "./checks.ts";
import { originOf } from "./editor.ts";
import type { Finding } from "./findings.ts";
import { type Diagnosis, diagnose, type RuntimeFailure } from "./runtime-advice.ts";
import type { ScriptSource } from "./source.ts";

/** Dense code of this length takes the host's thread some tens of milliseconds, as does starting another. */
const SHORT_SCRIPT_CHARS = 24_000;

export interface Program extends Omit<Compiled, "additions"> {
  /** Only for a long script: it cannot be checked until this has settled. */
  reviewed?: Promise<void>;
  /** Throws a `Mistake` for a script that is certain to fail. */
  check(known: KnownTools): void;
  /** The tools that the script is certain to call, and that cannot be checked until their namespace has connected. */
  arriving(known: KnownTools): string[];
  diagnose(failure: RuntimeFailure): Promise<Diagnosis | undefined>;
  /** The place in the script of a line and column of `code`, both counted from 1. */
  locate(line: number, column: number): number;
}

function offsetOf(code: string, line: number, column: number): number {
  let offset = 0;
  for (let passed = 1; passed < line; passed++) offset = code.indexOf("\n", offset) + 1 || code.length;
  // The engine counts columns in code points.
  for (let passed = 1; passed < column; passed++) offset += (code.codePointAt(offset) ?? 0) > 0xffff ? 2 : 1;
  return offset;
}

function programOf({ text }: ScriptSource, analysis: Omit<Analysis, "syntax">, diagnose: Program["diagnose"]): Program {
  const { additions, ...compiled } = analysis.compiled;
  return {
    ...compiled,
    diagnose,
    check(known) {
      const mistake = firstMistake(analysis.allFindings(), known) && firstMistake(analysis.certainFindings(), known);
      if (mistake) throw mistake;
    },
    arriving: (known) => arrivingTools(analysis.certainFindings(), known),
    locate(line, column) {
      const offset = originOf(offsetOf(compiled.code, line, column) - PROLOGUE.length, additions);
      return Math.min(Math.max(0, offset), text.trimEnd().length);
    },
  };
}

/** Rejects with a `Mistake` for text that is no script. `signal` ends the work on a long one. */
export async function compile(source: ScriptSource, signal?: AbortSignal): Promise<Program> {
  if (source.text.length <= SHORT_SCRIPT_CHARS) {
    const analysis = analyse(source);
    return programOf(source, analysis, async (failure) => diagnose(failure, analysis.syntax));
  }
  const { compiled, review } = await askAnalyst({ source }, signal);
  let findings: Finding[];
  const analysis = { compiled, allFindings: () => findings, certainFindings: () => findings };
  return {
    ...programOf(
      source,
      analysis,
      async (failure) => (await (await askAnalyst({ source, failure }, signal)).review).diagnosis,
    ),
    reviewed: review.then((found) => {
      findings = found.findings;
    }),
  };
}
