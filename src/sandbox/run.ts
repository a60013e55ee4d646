// Runs one script: compiles it, serves what the guest asks for, and settles with a result however the script ends.
import { toImageBlock } from "../base/images.ts";
import { type Limits, theLimit } from "../base/limits.ts";
import { count, messageOf } from "../base/text.ts";
import type { Directory } from "../catalog/directory.ts";
import type { Discovery } from "../catalog/discovery.ts";
import { SEARCH_ALIAS } from "../script/checks.ts";
import { Mistake } from "../script/mistake.ts";
import { CodemodeSourceError } from "../script/options.ts";
import { compile, type Program } from "../script/program.ts";
import type { ScriptSource } from "../script/source.ts";
import { Link } from "../vm/link.ts";
import type { WorkerPool } from "../vm/pool.ts";
import {
  ANSWER_ID,
  type Answer,
  type GuestMessage,
  type MODEL_METHODS,
  type Printable,
  type Question,
  ReplyKind,
  type ServiceName,
} from "../vm/protocol.ts";
import { errorInfo, errorReply, type Reply, replyWith } from "../vm/reply.ts";
import {
  type FailureContext,
  failureOf,
  mistakeFailure,
  notesOf,
  type ScriptFailure,
  sandboxFailure,
} from "./failure.ts";
import { errorFor } from "./misuse.ts";
import { Output, type OutputItem } from "./output.ts";
import { print, printLine } from "./print.ts";
import type { StoreDraft } from "./store.ts";

/** Calls that the guest may have out beyond those that run, so that the host never waits for the next. */
const PREFETCHED_CALLS = 64;
/** Results are kept for the advice in an error, from this many of the places that call tools. */
const KEPT_RESULTS = 32;

type Service = (args: unknown[], signal: AbortSignal) => unknown;
export type ModelServices = Record<(typeof MODEL_METHODS)[number], Service>;

/** Thrown by `callTool` to fail the script in a way that it cannot catch. */
export class FatalCallError extends Error {}

/** What a script can reach. Signals abort when the script ends before the call does. */
export interface Environment {
  pool: WorkerPool;
  limits: Limits;
  directory: Directory;
  discovery: Discovery;
  /** `name` is as the script spelt it. A rejection becomes the call's error. */
  callTool(name: string, args: unknown, signal: AbortSignal): Promise<Reply>;
  /** The script's `models` global, if it has one. */
  models?: ModelServices;
  /** Called at the script's first `load` or `store`. */
  openStore(signal: AbortSignal): StoreDraft | Promise<StoreDraft>;
  signal?: AbortSignal;
}

export interface RunResult {
  failure?: ScriptFailure;
  /** Everything printed, ending with the returned value. */
  output: OutputItem[];
  returned?: Printable;
  /** What the script overlooked, for the reader of its output. */
  notes: string[];
  /** How many calls with effects failed in a result that the script never looked at. */
  unseenFailures: number;
  /** By name, the calls that the script made and `callTool` never got. */
  unsent: Map<string, number>;
}

class Run {
  readonly finished = Promise.withResolvers<RunResult>();
  readonly #environment: Environment;
  readonly #context: FailureContext;
  readonly #link: Link;
  readonly #output: Output;
  readonly #inFlight = new Set<AbortController>();
  readonly #unsent = new Map<string, number>();
  #store: StoreDraft | undefined;
  /** Why the host ended the run. It outranks whatever the guest says afterwards. */
  #stopped: ScriptFailure | undefined;
  #end: (GuestMessage & { type: "end" }) | undefined;

  constructor(program: Program, text: string, environment: Environment) {
    const { pool, limits, directory } = environment;
    this.#environment = environment;
    this.#context = { text, program, limits, catalog: directory.catalog, results: new Map() };
    this.#output = new Output(limits);
    this.#link = new Link(pool, {
      onMessage: (message) => this.#receive(message),
      onClose: (heapWasFull, error) => this.#close(heapWasFull, error),
    });
    const { calls, nesting, concurrency, heapBytes } = limits;
    const settings = {
      calls,
      nesting,
      window: concurrency + PREFETCHED_CALLS,
      models: !!environment.models,
      timers: program.usesTimers,
    };
    this.#link.start({ code: program.code, settings }, heapBytes);
  }

  stop(failure: ScriptFailure): void {
    this.#stopped ??= failure;
    this.#link.stop();
    this.#cancelCalls();
  }

  #receive(message: GuestMessage): void {
    if (message.type === "text") this.#print(() => ({ type: "text", text: print(message.value) }));
    else if (message.type === "console")
      this.#print(() => ({ type: "text", text: printLine(message.values), console: true }));
    else if (message.type === "end") this.#end = message;
    else if (this.#stopped) {
      if (message.type === "tool") this.#countUnsent(message.name, 1);
    } else if (message.type === "ask") this.#serve(ANSWER_ID, (signal) => this.#answer(message.question, signal));
    else if (message.type === "service")
      this.#serve(message.id, (signal) => this.#callService(message.name, message.args, signal));
    else this.#serve(message.id, (signal) => this.#callTool(message, signal));
  }

  #serve(id: number, work: (signal: AbortSignal) => Promise<Reply>): void {
    const controller = new AbortController();
    const reply = (outcome: Reply) => {
      if (this.#inFlight.delete(controller)) this.#link.reply(id, outcome);
    };
    this.#inFlight.add(controller);
    work(controller.signal).then(reply, (error) => {
      if (error instanceof FatalCallError) this.stop({ kind: "script", message: error.message });
      else reply(errorReply(error));
    });
  }

  async #callTool({ name, args, stack }: GuestMessage & { type: "tool" }, signal: AbortSignal): Promise<Reply> {
    if (this.#isSearchAlias(name)) return this.#callService("searchTools", Array.isArray(args) ? args : [args], signal);
    const reply = await this.#environment.callTool(name, args, signal);
    const { results } = this.#context;
    results.delete(stack);
    results.set(stack, { name, reply });
    if (results.size > KEPT_RESULTS) results.delete(results.keys().next().value as string);
    return reply;
  }

  #isSearchAlias(name: string): boolean {
    return name === SEARCH_ALIAS && !this.#environment.directory.catalog.find(name);
  }

  async #callService(name: ServiceName, args: unknown[], signal: AbortSignal): Promise<Reply> {
    const { discovery, models } = this.#environment;
    const services = (name in discovery ? discovery : models) as Record<ServiceName, Service>;
    return replyWith(await services[name](args, signal), name === "searchTools" ? ReplyKind.toolList : ReplyKind.value);
  }

  async #answer(question: Question, signal: AbortSignal): Promise<Reply> {
    try {
      return replyWith({ value: await this.#lookUp(question, signal) } satisfies Answer);
    } catch (error) {
      return replyWith({ error: errorInfo(error) } satisfies Answer);
    }
  }

  async #lookUp(question: Question, signal: AbortSignal): Promise<unknown> {
    const { directory, discovery } = this.#environment;
    switch (question.about) {
      case "name":
        await directory.waitFor(question.path, signal);
        return {
          isTool: !!directory.catalog.find(question.path) || this.#isSearchAlias(question.path),
          isGroup: directory.members(question.path).length > 0,
        };
      case "members":
        return directory.members(question.path);
      case "allTools":
        return discovery.allTools(signal);
      case "summary":
        return discovery.summary(question.name);
      case "misuse":
        throw errorFor(question.misuse, this.#context.limits);
      case "image":
        return this.#emit(toImageBlock(question.value));
      case "load":
      case "store":
        this.#store ??= await this.#environment.openStore(signal);
        return question.about === "load"
          ? this.#store.load(question.key)
          : this.#store.store(question.key, question.value);
    }
  }

  #print(item: () => OutputItem): void {
    try {
      this.#emit(item());
    } catch (error) {
      this.stop({ kind: "script", message: `A value could not be printed: ${messageOf(error)}. Print less of it.` });
    }
  }

  #emit(item: OutputItem): void {
    const passed = this.#output.add(item);
    if (passed)
      this.stop({
        kind: "script",
        message: `The output passed ${passed}. Print less, or write it to a file with a tool.`,
      });
  }

  #countUnsent(name: string, calls: number): void {
    this.#unsent.set(name, (this.#unsent.get(name) ?? 0) + calls);
  }

  #cancelCalls(): void {
    const controllers = [...this.#inFlight];
    this.#inFlight.clear();
    for (const controller of controllers) controller.abort();
  }

  #close(heapWasFull: boolean, error?: unknown): void {
    const { ending = { how: "stopped" as const }, report = {} } = this.#end ?? {};
    const unseenFailures = report.unseen?.withEffects ?? 0;
    const result: RunResult = { output: this.#output.items, notes: [], unseenFailures, unsent: this.#unsent };
    try {
      this.#cancelCalls();
      for (const [name, calls] of Object.entries(report.unsent ?? {})) this.#countUnsent(name, calls);
      result.failure = error ? sandboxFailure(error) : failureOf(ending, this.#context, heapWasFull);
      const returned = ending.how === "returned" && !this.#stopped && !result.failure ? ending.value : undefined;
      if (returned) this.#print(() => ({ type: "text", text: print(returned) }));
      result.returned = returned;
      result.notes = [...notesOf(report, this.#context), ...this.#environment.discovery.notes];
    } catch (thrown) {
      result.failure = sandboxFailure(thrown);
    }
    this.finished.resolve({ ...result, failure: this.#stopped ?? result.failure });
  }
}

const ABORTED: ScriptFailure = { kind: "aborted", message: "The script was aborted." };

export const failedRun = (failure: ScriptFailure): RunResult => ({
  failure,
  output: [],
  notes: [],
  unseenFailures: 0,
  unsent: new Map(),
});

function deadlineOf({ options }: ScriptSource, limits: Limits): { ms: number; failure: ScriptFailure } {
  if ((options.timeoutMs ?? 0) > limits.maxTimeoutMs) {
    throw new CodemodeSourceError(
      `timeout_ms in the @options line is over ${theLimit(limits, "maxTimeoutMs", "ms")}. Nothing ran.`,
    );
  }
  const after = options.timeoutMs
    ? `after ${count(options.timeoutMs)} ms (timeout_ms)`
    : `at ${theLimit(limits, "timeoutMs", "ms")}`;
  return {
    ms: options.timeoutMs ?? limits.timeoutMs,
    failure: { kind: "timeout", message: `The script timed out ${after}.` },
  };
}

/** A script's failure is a value. Only source that cannot be used at all throws, as a `CodemodeSourceError`. */
export async function runScript(source: ScriptSource, environment: Environment): Promise<RunResult> {
  const { signal, limits, directory } = environment;
  const deadline = deadlineOf(source, limits);
  if (signal?.aborted) return failedRun(ABORTED);
  let run: Run | undefined;
  const abort = () => run?.stop(ABORTED);
  try {
    const program = compile(source);
    run = new Run(program, source.text, environment);
    // The checks run while the worker starts the script, which can do nothing until the host has read from it.
    program.check(directory);
  } catch (error) {
    abort();
    await run?.finished.promise;
    if (error instanceof Mistake) return failedRun(mistakeFailure(error, source.text, directory.catalog));
    throw error;
  }

  const timer = deadline.ms === Infinity ? undefined : setTimeout(() => run.stop(deadline.failure), deadline.ms);
  signal?.addEventListener("abort", abort);
  const result = await run.finished.promise;
  signal?.removeEventListener("abort", abort);
  clearTimeout(timer);
  return result;
}
