// The host's side of analyst-worker.ts.
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import type { Answer, Question, Refusal } from "./analyst-worker.ts";
import { Mistake, type MistakeInfo } from "./mistake.ts";
import { CodemodeSourceError } from "./options.ts";

/** Rejects with what `analyse` would throw, or when `signal` aborts. */
export async function askAnalyst(question: Question, signal?: AbortSignal): Promise<Answer> {
  const worker = new Worker(new URL("./analyst.js", import.meta.url), { workerData: question, execArgv: [] });
  try {
    const [answer] = (await once(worker, "message", { signal })) as [Answer | Refusal];
    if (!("error" in answer)) return answer;
    const { name, message, offset } = answer.error;
    if (offset !== undefined) throw new Mistake(name as MistakeInfo["name"], message, offset);
    throw name === "CodemodeSourceError" ? new CodemodeSourceError(message) : new Error(message);
  } finally {
    void worker.terminate();
  }
}
