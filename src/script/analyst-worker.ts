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

/** The second answer to a question. The first is the compiled script, which the VM can start on meanwhile. */
export interface Review {
  findings: Finding[];
  /** Of the question's failure. */
  diagnosis?: Diagnosis;
}

/** In place of either answer. An error would lose its class and its fields on the way. */
export type Refusal = { error: { name: string; message: string; offset?: number } };

const answer = (message: Compiled | Review | Refusal): void => parentPort?.postMessage(message);

parentPort?.on("message", ({ source, failure }: Question) => {
  try {
    const { compiled, syntax, certainFindings } = analyse(source);
    answer(compiled);
    answer(failure ? { findings: [], diagnosis: diagnose(failure, syntax) } : { findings: certainFindings() });
  } catch (error) {
    const { name, message, offset } = error as Mistake;
    answer({ error: { name, message, offset } });
  }
});
