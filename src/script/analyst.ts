// The host's side of analyst-worker.ts.
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import type { Answer, Question, Refusal } from "./analyst-worker.ts";
import { Mistake, type MistakeInfo } from "./mistake.ts";
import { CodemodeSourceError } from "./options.ts";

/** A long script is often followed by a question about its failure, or by its next version. */
const IDLE_MS = 30_000;

let idle: { worker: Worker; timer: NodeJS.Timeout } | undefined;

function takeIdle(): Worker | undefined {
  const { worker, timer } = idle ?? {};
  idle = undefined;
  clearTimeout(timer);
  worker?.ref();
  return worker;
}

function park(worker: Worker): void {
  const dismiss = () => void takeIdle()?.terminate();
  dismiss();
  worker.unref();
  idle = { worker, timer: setTimeout(dismiss, IDLE_MS).unref() };
}

/** Rejects with what `analyse` would throw, or when `signal` aborts. */
export async function askAnalyst(question: Question, signal?: AbortSignal): Promise<Answer> {
  const worker = takeIdle() ?? new Worker(new URL("./analyst.js", import.meta.url), { execArgv: [] });
  worker.postMessage(question);
  const [answer] = (await once(worker, "message", { signal }).catch((error) => {
    void worker.terminate();
    throw error;
  })) as [Answer | Refusal];
  park(worker);
  if (!("error" in answer)) return answer;
  const { name, message, offset } = answer.error;
  if (offset !== undefined) throw new Mistake(name as MistakeInfo["name"], message, offset);
  throw name === "CodemodeSourceError" ? new CodemodeSourceError(message) : new Error(message);
}
