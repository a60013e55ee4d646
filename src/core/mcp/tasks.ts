// A call that the server answers with a task, followed until it has a result. Both protocol generations have them.
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod/mini";
import type { JsonObject } from "../../base/json.ts";
import { until } from "../../base/until.ts";
import type { Exchange } from "./exchange.ts";
import { ServerFault, traitsOf, withCause } from "./faults.ts";

const DEFAULT_POLL_MS = 1000;
const MIN_POLL_MS = 20;

const taskSchema = z.object({
  taskId: z.string(),
  status: z.string(),
  statusMessage: z.nullish(z.string()),
  pollInterval: z.nullish(z.number()),
  pollIntervalMs: z.nullish(z.number()),
  inputRequests: z.optional(z.record(z.string(), z.unknown())),
  result: z.optional(z.looseObject({})),
  error: z.optional(z.object({ message: z.string() })),
});

export interface TaskChannel {
  exchange: Exchange;
  /** Whether a task carries its result and its questions. Before, both came by `tasks/result`. */
  isInline: boolean;
  send(method: string, params: JsonObject): Promise<JsonObject>;
  answer(inputRequests: JsonObject): Promise<JsonObject>;
  cancel(taskId: string): void;
}

/** The tool is at work by now, so no later fault may pass for a call that did nothing. */
const lostTrack = (error: unknown): ServerFault =>
  new ServerFault(`its task could not be followed: ${withCause(error)}`, { outcome: "unknown" });

export async function resultOfTask(created: unknown, channel: TaskChannel): Promise<JsonObject> {
  const { exchange, isInline } = channel;
  const { signal } = exchange;
  let task = taskSchema.parse(created);
  const { taskId } = task;
  const pause = () => {
    const wantedMs = Math.max(MIN_POLL_MS, task.pollIntervalMs ?? task.pollInterval ?? DEFAULT_POLL_MS);
    return sleep(Math.min(wantedMs, exchange.timeoutMs / 2), undefined, { signal });
  };
  async function send(method: string, params?: JsonObject): Promise<JsonObject> {
    for (; ; await pause()) {
      try {
        return await channel.send(method, { taskId, ...params });
      } catch (error) {
        const { isPassing, code } = traitsOf(error);
        // The error of a task that failed is the call's own.
        if (method === "tasks/result" && code !== undefined && task.status === "failed") throw error;
        if (!isPassing) throw lostTrack(error);
      }
    }
  }

  const answered = new Set<string>();
  let result: Promise<JsonObject> | undefined;
  try {
    for (let polls = 0; ; polls++) {
      const { status, statusMessage, inputRequests = {} } = task;
      if (status === "cancelled") throw new ServerFault("it cancelled the task", { outcome: "unknown" });
      if (!isInline && status !== "working") {
        result ??= send("tasks/result");
        result.catch(() => {});
        if (status !== "input_required") return await result;
      }
      if (task.result) return task.result;
      if (task.error) throw new ServerFault(task.error.message, { outcome: "refused" });
      exchange.report({ progress: polls, message: statusMessage ?? status });
      const open = Object.entries(inputRequests).filter(([key]) => !answered.has(key));
      for (const [key] of open) answered.add(key);
      if (open.length > 0)
        await send("tasks/update", { inputResponses: await until(signal, channel.answer(Object.fromEntries(open))) });
      await pause();
      task = taskSchema.parse(await send("tasks/get"));
    }
  } finally {
    if (signal.aborted) channel.cancel(taskId);
  }
}
