// The host's side of analyst-worker.ts.
import { on } from "node:events";
import { Worker } from "node:worker_threads";
import type { Compiled } from "./analysis.ts";
import type { Question, Refusal, Review } from "./analyst-worker.ts";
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

function errorFrom({ error: { name, message, offset } }: Refusal): Error {
  if (offset !== undefined) return new Mistake(name as MistakeInfo["name"], message, offset);
  return name === "CodemodeSourceError" ? new CodemodeSourceError(message) : new Error(message);
}

/** Rejects with what `analyse` would throw, or when `signal` aborts. So does the review, which must be awaited. */
export async function askAnalyst(
  question: Question,
  signal?: AbortSignal,
): Promise<{ compiled: Compiled; review: Promise<Review> }> {
  signal?.throwIfAborted();
  const worker = takeIdle() ?? new Worker(new URL("./analyst.js", import.meta.url), { execArgv: [] });
  const messages = on(worker, "message", { signal });
  async function next<Answer extends Compiled | Review>(): Promise<Answer> {
    const { value } = await messages.next().catch((error) => {
      void worker.terminate();
      throw error;
    });
    const [answer] = value as [Compiled | Review | Refusal];
    if (!("code" in answer)) {
      void messages.return?.();
      park(worker);
    }
    if ("error" in answer) throw errorFrom(answer);
    return answer as Answer;
  }
  worker.postMessage(question);
  return { compiled: await next<Compiled>(), review: next<Review>() };
}
