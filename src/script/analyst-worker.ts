// The thread that analyses long scripts. It keeps nothing from one question to the next.
import { parentPort } from "node:worker_threads";
import { analyse, type Compiled } from "./analysis.ts";
import type { Finding } from "./findings.ts";
import type { Mistake } from "./mistake.ts";
import { type Diagnosis, diagnose, type RuntimeFailure } from "./runtime-advice.ts";
import type { ScriptSource } from "./source.ts";

export interface Question {
  source: ScriptSource;
  failure?: RuntimeFailure;
}

export interface Answer {
  compiled: Compiled;
  findings: Finding[];
  /** Of the question's failure. */
  diagnosis?: Diagnosis;
}

/** An error would lose its class and its fields on the way. */
export type Refusal = { error: { name: string; message: string; offset?: number } };

function answer({ source, failure }: Question): Answer | Refusal {
  try {
    const { compiled, syntax, certainFindings } = analyse(source);
    if (failure) return { compiled, findings: [], diagnosis: diagnose(failure, syntax) };
    return { compiled, findings: certainFindings() };
  } catch (error) {
    const { name, message, offset } = error as Mistake;
    return { error: { name, message, offset } };
  }
}

parentPort?.on("message", (question: Question) => parentPort?.postMessage(answer(question)));
