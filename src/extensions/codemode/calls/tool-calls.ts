// One script's calls to tools. Each flows in a line: name, arguments, a record to reuse or the host, outcome.

import { setImmediate as nextTurn } from "node:timers/promises";
import type { CallOutcome } from "../../../api/extension.ts";
import { isMcpTool, type ToolSpec } from "../../../api/tool.ts";
import { type McpResult, textOf } from "../../../base/content.ts";
import { isObject, type JsonObject } from "../../../base/json.ts";
import type { Settings } from "../../../base/settings.ts";
import { clipMiddle, messageOf } from "../../../base/text.ts";
import { within } from "../../../base/until.ts";
import { fitArguments } from "../../../catalog/arguments.ts";
import { signatureOf } from "../../../catalog/declarations.ts";
import type { ScriptTools } from "../../../catalog/script-tools.ts";
import { forScript } from "../../../sandbox/mcp-results.ts";
import { errorReply, kindOf, replyWith } from "../../../sandbox/replies.ts";
import type { ResultFailure } from "../../../vm/protocol.ts";
import type { Reply } from "../../../vm/reply.ts";
import type { SeenShapes } from "../prompt/seen-shapes.ts";
import { StaleFileGuard } from "../resume/stale-files.ts";
import { describeArguments, previewOf } from "./identity.ts";
import { type Fetched, fetchPlain, hasEffects, type ToolCall } from "./knowledge.ts";
import type { CallLog } from "./log.ts";
import type { CallRecord, Ending } from "./record.ts";
import { Sender, type SenderOptions } from "./sender.ts";

/** How long a cancelled call with effects has to tell what became of it. One that still awaited approval never ran. */
const CANCEL_GRACE_MS = 50;
const FAILURE_CHARS = 500;

export interface ToolCallsOptions extends SenderOptions {
  scriptTools: ScriptTools;
  settings: Settings;
  log: CallLog;
  shapes: SeenShapes;
}

/** Reading any of an MCP result's fields is a look at what a call with effects did. */
const MCP_FIELDS = ["isError", "content", "structuredContent"];

function withSignature(error: unknown, tool: ToolSpec): unknown {
  const message = messageOf(error);
  return message.startsWith("Validation failed") ? new TypeError(`${message}\nCall it as ${signatureOf(tool)}`) : error;
}

export class ToolCalls {
  readonly #options: ToolCallsOptions;
  readonly #sender: Sender;
  readonly #guard: StaleFileGuard | undefined;
  /** Calls that wait for a place among those that run. The guest's window bounds them. */
  readonly #queue: (() => void)[] = [];
  /** Each pass over a large argument gets a turn of its own, and later calls must not overtake it meanwhile. */
  #largeAdmission: Promise<void> | undefined;
  #running = 0;
  #runningEffects = 0;
  #onEffectsOver: (() => void) | undefined;

  constructor(options: ToolCallsOptions) {
    const {
      journal: { inheritance },
      knowledge,
      script,
    } = options;
    this.#options = options;
    this.#sender = new Sender(options);
    this.#guard = inheritance && new StaleFileGuard(knowledge, script.cwd, inheritance.spans);
  }

  async call(name: string, given: unknown, signal: AbortSignal, isLarge: boolean): Promise<Reply> {
    const { scriptTools, log, journal, settings } = this.#options;
    const ahead = this.#largeAdmission;
    const admission = isLarge ? Promise.withResolvers<void>() : undefined;
    this.#largeAdmission = admission?.promise ?? ahead;
    if (ahead) await ahead;
    let tool = scriptTools.catalog.find(name);
    let call: CallRecord | undefined;
    let args: JsonObject;
    try {
      tool ??= await scriptTools.resolve(name, signal);
      args = fitArguments(tool, given);
      if (isLarge) await nextTurn();
      const { preview, subject } = describeArguments(args);
      if (isLarge) await nextTurn();
      signal.throwIfAborted();
      call = log.add(tool.name, preview, hasEffects(tool), subject);
      const entry = journal.consult(call, args);
      if (entry?.reply) {
        this.#guard?.noteReused(tool, args, entry);
        log.end(call, { outcome: "done", isReused: true });
        return entry.reply;
      }
    } catch (error) {
      if (!signal.aborted) {
        call ??= log.add(tool?.name ?? name, previewOf(given), false);
        log.end(call, { outcome: "unsent", error: messageOf(error) });
      }
      throw error;
    } finally {
      admission?.resolve();
    }
    if (this.#running < settings.limits.concurrency) this.#running++;
    else await new Promise<void>((takePlace) => this.#queue.push(takePlace));
    if (call.hasEffects) this.#runningEffects++;
    try {
      return await this.#run(call, tool, args, signal);
    } finally {
      if (call.hasEffects && --this.#runningEffects === 0) this.#onEffectsOver?.();
      const next = this.#queue.shift();
      if (next) next();
      else this.#running--;
    }
  }

  /** Gives an outcome to each call that the script's end cut off. */
  async close(): Promise<void> {
    if (this.#runningEffects > 0)
      await within(CANCEL_GRACE_MS, new Promise<void>((resolve) => (this.#onEffectsOver = resolve)));
    for (const [call, ending] of this.#options.log.cutOff()) this.#end(call, ending);
  }

  async #run(call: CallRecord, tool: ToolSpec, args: JsonObject, signal: AbortSignal): Promise<Reply> {
    try {
      const ready = this.#options.journal.readyFor(call);
      if (ready) await ready;
      signal.throwIfAborted();
      if (this.#guard)
        await this.#guard.checkBeforeCall(tool, args, (reader, readArgs) => this.#fetch(reader, readArgs, signal));
      const fetched = await this.#fetch(tool, args, signal, call);
      const { failure, facts } = fetched;
      const { shapes, limits, log } = this.#options;
      const isMcpResult = isMcpTool(tool) && isObject(fetched.value);
      const value = isMcpResult ? forScript(fetched.value as McpResult, tool, shapes.sendsLists(tool)) : fetched.value;
      if (failure && call.outcomeSoFar === "done") call.outcomeSoFar = "refused";
      const mark = failure ? this.#markOf(tool, value, failure) : undefined;
      const reply = await replyWith(value, limits, kindOf(tool, value), mark);
      log.returnedChars +=
        typeof value === "string"
          ? value.length
          : (isMcpResult && textOf((value as McpResult).content).length) || reply.value.size;
      this.#end(call, { outcome: call.outcomeSoFar, error: failure, facts }, reply);
      if (!failure) shapes.note(tool, value);
      this.#guard?.noteDone(tool, args, value);
      return reply;
    } catch (thrown) {
      const outcome = call.outcomeSoFar;
      const error = call.sentAt && outcome === "unsent" ? withSignature(thrown, tool) : thrown;
      const isCancelled = signal.aborted && outcome !== "done";
      if (isCancelled) this.#end(call, { outcome, isCancelled });
      else this.#end(call, { outcome, error: messageOf(error) }, errorReply(error));
      throw error;
    }
  }

  /** For a result that reports a failure. */
  #markOf(tool: ToolSpec, value: unknown, failure: string): ResultFailure | undefined {
    if (!isObject(value)) return undefined;
    if (isMcpTool(tool) && this.#options.settings.rejectsErrorResults)
      throw new Error(textOf(value.content) || failure);
    const fields = isMcpTool(tool) ? MCP_FIELDS : Object.keys(value);
    return hasEffects(tool) ? { text: clipMiddle(failure, FAILURE_CHARS), fields, hasEffects: true } : undefined;
  }

  /** With `call`, the first request is that call itself. Any others fetch the rest of its result. */
  #fetch(tool: ToolSpec, args: JsonObject, signal: AbortSignal, call?: CallRecord): Promise<Fetched> {
    const { knowledge, limits, script, scriptTools } = this.#options;
    const request: ToolCall = {
      tool,
      args,
      limits,
      signal,
      script,
      execute: (sent) =>
        call && !call.sentAt ? this.#sender.send(call, tool, sent, signal) : this.#sendPage(tool.name, sent, signal),
      otherTool: (name) =>
        scriptTools.catalog.find(name)?.name === name ? (sent) => this.#sendPage(name, sent, signal) : undefined,
    };
    return knowledge.fetch?.(request) ?? fetchPlain(request);
  }

  async #sendPage(name: string, args: JsonObject, signal: AbortSignal): Promise<CallOutcome> {
    signal.throwIfAborted();
    return this.#options.execute(name, args, { signal });
  }

  /** `reply` is what a call that is `done` gave the script. */
  #end(call: CallRecord, ending: Ending, reply?: Reply): void {
    if (this.#options.log.end(call, ending)) this.#options.journal.noteEnding(call, ending, reply);
  }
}
