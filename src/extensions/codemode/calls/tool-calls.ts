// One script's calls to tools: each is checked, answered from a record or queued, run through the host, and logged.
import pLimit, { type LimitFunction } from "p-limit";
import type { CallOutcome } from "../../../api/extension.ts";
import { isMcpTool, type ToolSpec } from "../../../api/tool.ts";
import { type McpResult, textOf } from "../../../base/content.ts";
import { isObject, type JsonObject } from "../../../base/json.ts";
import type { Settings } from "../../../base/settings.ts";
import { messageOf } from "../../../base/text.ts";
import { fitArguments } from "../../../catalog/arguments.ts";
import { signatureOf } from "../../../catalog/declarations.ts";
import type { Directory } from "../../../catalog/directory.ts";
import { FatalCallError } from "../../../sandbox/run.ts";
import { ReplyKind } from "../../../vm/protocol.ts";
import { errorReply, type Reply, replyWith, valueIn } from "../../../vm/reply.ts";
import type { SeenShapes } from "../prompt/seen-shapes.ts";
import type { Entry, Journal } from "../resume/journal.ts";
import type { StaleFileGuard } from "../resume/stale-files.ts";
import { keyOf, previewOf } from "./identity.ts";
import { type Fetched, fetchPlain, hasEffects, type ScriptFacts, type ToolKnowledge } from "./knowledge.ts";
import type { CallLog, LoggedCall } from "./log.ts";

export interface ToolCallsOptions {
  directory: Directory;
  settings: Settings;
  script: ScriptFacts;
  knowledge: ToolKnowledge;
  log: CallLog;
  shapes: SeenShapes;
  journal: Journal;
  /** Only for a script that resumes. */
  guard: StaleFileGuard | undefined;
  execute(name: string, args: JsonObject, signal: AbortSignal): Promise<CallOutcome>;
  onEffect(): void;
}

interface Call {
  tool: ToolSpec;
  args: JsonObject;
  key: string;
  logged: LoggedCall;
  isRetry: boolean;
  /** Whether the host got as far as running the tool, and whether the tool then reported success. */
  hasRun: boolean;
  hasWorked: boolean;
}

/** The host's validation error ends by echoing the arguments, which the script already has. */
function withSignature(error: unknown, tool: ToolSpec): unknown {
  const [problems = ""] = messageOf(error).split(/\n+Received arguments:/);
  return problems.startsWith("Validation failed")
    ? new TypeError(`${problems}\nCall it as ${signatureOf(tool)}`)
    : error;
}

export class ToolCalls {
  readonly #options: ToolCallsOptions;
  readonly #open = new Set<Call>();
  #queue: LimitFunction | undefined;

  constructor(options: ToolCallsOptions) {
    this.#options = options;
  }

  async call(name: string, given: unknown, signal: AbortSignal): Promise<Reply> {
    const { directory, log, journal, settings } = this.#options;
    let tool = directory.catalog.find(name);
    let args: JsonObject;
    try {
      tool ??= await directory.resolve(name, signal);
      args = fitArguments(tool, given);
    } catch (error) {
      if (!signal.aborted)
        log.finish(log.add(tool?.name ?? name, previewOf(given), false), "refused", messageOf(error));
      throw error;
    }
    signal.throwIfAborted();
    const key = keyOf(tool.name, args);
    const entry = journal.take(key);
    const logged = log.add(tool.name, previewOf(args), hasEffects(tool));
    const call: Call = { tool, args, key, logged, isRetry: entry !== undefined, hasRun: false, hasWorked: false };
    if (entry && entry.outcome !== "retry") return this.#reuse(call, entry);
    this.#open.add(call);
    this.#queue ??= pLimit(settings.limits.concurrency);
    return this.#queue(() => this.#run(call, signal));
  }

  /** Records what became of the calls that the script's end cut off. */
  close(): void {
    for (const call of this.#open) {
      call.hasRun = call.logged.state === "running";
      this.#record(call, call.hasRun ? "uncertain" : "retry");
    }
  }

  #reuse({ tool, args, logged }: Call, { outcome, isStale }: Entry): Reply {
    const { log, guard } = this.#options;
    const call = `${tool.name} ${logged.row.args}`;
    if (typeof outcome === "object" && !isStale) {
      guard?.noteCall(tool, args, true, () => valueIn(outcome));
      log.finish(logged, "reused");
      return outcome;
    }
    const error =
      outcome === "uncertain"
        ? new Error(
            `${call} was cancelled in flight in the failed script and may have run, so it was not sent again. Check, and if need be send it without the resume option.`,
          )
        : new FatalCallError(
            `Cannot resume at ${call}: the failed script made this call, but other effects have finished since, so its result may be stale. It was not sent again. Send a script for the rest without the resume option.`,
          );
    log.finish(logged, "refused", error.message);
    throw error;
  }

  async #run(call: Call, signal: AbortSignal): Promise<Reply> {
    const { log, guard, shapes, settings } = this.#options;
    const { tool, args, logged } = call;
    try {
      if (guard)
        await guard.checkBeforeCall(
          tool,
          args,
          async (reader, readArgs) => (await this.#fetch(reader, readArgs, signal)).value,
        );
      signal.throwIfAborted();
      log.start(logged);
      const { value, failure, facts } = await this.#fetch(tool, args, signal, call);
      signal.throwIfAborted();
      const isMcpResult = isMcpTool(tool) && isObject(value);
      if (failure && isMcpResult && settings.rejectsErrorResults)
        throw new Error(textOf((value as McpResult).content) || failure);
      const reply = replyWith(value, isMcpResult ? ReplyKind.mcpResult : ReplyKind.value);
      log.returnedChars +=
        typeof value === "string" ? value.length : (isMcpResult && textOf(value.content).length) || reply.value.size;
      log.finish(logged, failure ? "failed" : "done", failure, facts);
      this.#record(call, failure ? "retry" : reply);
      if (!failure) shapes.note(tool, value);
      guard?.noteCall(tool, args, false, () => value);
      return reply;
    } catch (thrown) {
      if (signal.aborted) throw thrown;
      const error = call.hasRun ? thrown : withSignature(thrown, tool);
      // A tool that worked has had its effect, even if its result could not be passed on whole.
      log.finish(
        logged,
        call.hasWorked && logged.hasEffects ? "unread" : call.hasRun ? "failed" : "refused",
        messageOf(error),
      );
      this.#record(call, call.hasWorked && logged.hasEffects ? errorReply(error) : "retry");
      throw error;
    }
  }

  #fetch(tool: ToolSpec, args: JsonObject, signal: AbortSignal, call?: Call): Promise<Fetched> {
    const { execute, knowledge, settings, script, directory } = this.#options;
    const request = {
      tool,
      args,
      limits: settings.limits,
      signal,
      script,
      otherTool: (name: string) =>
        directory.catalog.find(name)?.name === name
          ? (otherArgs: JsonObject) => execute(name, otherArgs, signal)
          : undefined,
      async execute(pageArgs: JsonObject) {
        signal.throwIfAborted();
        const outcome = await execute(tool.name, pageArgs, signal);
        if (call && !call.hasRun) {
          call.logged.row.id = outcome.toolCall.id;
          call.hasRun = outcome.durationMs !== undefined || !outcome.isError;
          call.hasWorked = !outcome.isError;
        }
        return outcome;
      },
    };
    return knowledge.fetch?.(request) ?? fetchPlain(request);
  }

  #record(call: Call, outcome: Entry["outcome"]): void {
    const { journal, onEffect } = this.#options;
    const { key, logged, isRetry, hasRun } = call;
    this.#open.delete(call);
    journal.record(key, logged.hasEffects, outcome, isRetry);
    if (!logged.hasEffects || !hasRun) return;
    if (!isRetry) journal.noteNewEffect();
    onEffect();
  }
}
