// One compiled script in a VM: serves what the guest asks for, and settles with a result however the script ends.
import { messageOf } from "../base/text.ts";
import type { Program } from "../script/program.ts";
import type { Link } from "../vm/link.ts";
import { ANSWER_ID, type CallRequest, type GuestMessage } from "../vm/protocol.ts";
import type { Reply } from "../vm/reply.ts";
import { type Environment, FatalCallError, type RunResult } from "./environment.ts";
import { type FailureContext, failureOf, notesOf, type ScriptFailure, sandboxFailure } from "./failure.ts";
import { Output, type OutputItem } from "./output.ts";
import { print, printLine } from "./print.ts";
import { errorReply } from "./replies.ts";
import { Services } from "./services.ts";

/** Results are kept for the advice in an error, from this many of the places that call tools. */
const KEPT_RESULTS = 32;

type Message<Type> = Extract<GuestMessage, { type: Type }>;

export class Exchange {
  readonly finished = Promise.withResolvers<RunResult>();
  readonly #environment: Environment;
  readonly #context: FailureContext;
  readonly #link: Link;
  readonly #output: Output;
  readonly #services: Services;
  readonly #inFlight = new Set<AbortController>();
  readonly #unsent = new Map<string, number>();
  /** Why the host ended the run. It outranks whatever the guest says afterwards. */
  #stopped: ScriptFailure | undefined;
  #end: Message<"end"> | undefined;

  constructor(link: Link, program: Program, text: string, environment: Environment) {
    const { limits, scriptTools } = environment;
    this.#environment = environment;
    this.#context = { text, program, limits, catalog: scriptTools.catalog, results: new Map() };
    this.#output = new Output(limits);
    this.#services = new Services(environment, program.mayStore, this.#emit);
    this.#link = link;
    link.listen({
      onMessage: (message, isLarge) => this.#receive(message, isLarge),
      onClose: (heapWasFull, error) => this.#close(heapWasFull, error),
    });
  }

  stop(failure: ScriptFailure): void {
    this.#stopped ??= failure;
    this.#link.stop();
    this.#cancelCalls();
  }

  #receive(message: GuestMessage, isLarge: boolean): void {
    if (Array.isArray(message)) this.#call(message, isLarge);
    else if (message.type === "end") this.#end = message;
    else if (message.type !== "ask") this.#print(message);
    else if (!this.#stopped) this.#serve(ANSWER_ID, (signal) => this.#services.answer(message.question, signal));
  }

  #call(request: CallRequest, isLarge: boolean): void {
    if (this.#stopped) {
      if (request.length === 4) this.#countUnsent(request[1], 1);
    } else if (request.length === 4)
      this.#serve(request[0], (signal) => this.#callTool(request[1], request[2], request[3], signal, isLarge));
    else this.#serve(request[0], (signal) => this.#services.call(request[1], request[2], signal));
  }

  #serve(id: number, work: (signal: AbortSignal) => Promise<Reply>): void {
    const controller = new AbortController();
    const reply = (outcome: Reply) => {
      if (this.#inFlight.delete(controller)) this.#link.reply(id, outcome, this.#inFlight.size === 0);
    };
    this.#inFlight.add(controller);
    work(controller.signal).then(reply, (error) => {
      if (error instanceof FatalCallError) this.stop({ kind: "script", message: error.message });
      else reply(errorReply(error));
    });
  }

  async #callTool(name: string, args: unknown, stack: string, signal: AbortSignal, isLarge: boolean): Promise<Reply> {
    if (this.#services.isSearchAlias(name))
      return this.#services.call("searchTools", Array.isArray(args) ? args : [args], signal);
    const reply = await this.#environment.callTool(name, args, signal, isLarge);
    const { results } = this.#context;
    results.delete(stack);
    results.set(stack, { name, reply });
    if (results.size > KEPT_RESULTS) results.delete(results.keys().next().value as string);
    return reply;
  }

  #print(message: Message<"text" | "console">): void {
    try {
      if (message.type === "text") this.#emit({ type: "text", text: print(message.value, this.#emit) });
      else {
        const text = printLine(message.values, this.#emit);
        this.#emit({ type: "text", text, console: true, ...(message.stderr && { stderr: true }) });
      }
    } catch (error) {
      this.stop({ kind: "script", message: `A value could not be printed: ${messageOf(error)}. Print less of it.` });
    }
  }

  readonly #emit = (item: OutputItem): void => {
    const passed = this.#output.add(item);
    const advice = "Print less, or write it to a file with a tool.";
    try {
      if (passed) this.stop({ kind: "script", message: `The output passed ${passed}. ${advice}` });
      else this.#environment.onOutput?.(item);
    } catch (error) {
      this.stop({ kind: "sandbox", message: messageOf(error) });
    }
  };

  #countUnsent(name: string, calls: number): void {
    this.#unsent.set(name, (this.#unsent.get(name) ?? 0) + calls);
  }

  #cancelCalls(): void {
    const controllers = [...this.#inFlight];
    this.#inFlight.clear();
    for (const controller of controllers) controller.abort();
  }

  async #close(heapWasFull: boolean, error?: unknown): Promise<void> {
    const { ending = { how: "stopped" as const }, report = {} } = this.#end ?? {};
    const unseenFailures = report.unseen?.withEffects ?? 0;
    const result: RunResult = { output: this.#output.items, notes: [], unseenFailures, unsent: this.#unsent };
    try {
      this.#cancelCalls();
      for (const [name, calls] of Object.entries(report.unsent ?? {})) this.#countUnsent(name, calls);
      result.failure = error ? sandboxFailure(error) : await failureOf(ending, this.#context, heapWasFull);
      if (ending.how === "returned" && !this.#stopped && !result.failure) {
        if (ending.value) this.#print({ type: "text", value: ending.value });
        if (report.stored) this.#services.draft?.apply(report.stored);
        result.returned = ending.value;
        result.exitCode = ending.exitCode;
      }
      result.notes = [...notesOf(report, this.#context), ...this.#environment.lookups.notes];
    } catch (thrown) {
      result.failure = sandboxFailure(thrown);
    }
    this.finished.resolve({ ...result, failure: this.#stopped ?? result.failure });
  }
}
