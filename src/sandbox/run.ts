// Takes one script from its source to its outcome: compiles it, checks it, and runs it until it ends or is stopped.
import { type Limits, theLimit } from "../base/limits.ts";
import { count } from "../base/text.ts";
import { Mistake } from "../script/mistake.ts";
import { CodemodeSourceError } from "../script/options.ts";
import { compile } from "../script/program.ts";
import type { ScriptSource } from "../script/source.ts";
import { Link } from "../vm/link.ts";
import type { RunSettings } from "../vm/protocol.ts";
import type { Environment, RunResult } from "./environment.ts";
import { Exchange } from "./exchange.ts";
import { mistakeFailure, type ScriptFailure, sandboxFailure } from "./failure.ts";

export { type Environment, FatalCallError, type ModelServices, type RunResult } from "./environment.ts";

/** Calls that the guest may have out beyond those that run, so that the host never waits for the next. */
const PREFETCHED_CALLS = 64;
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

function settingsOf({ limits, models, kept, input }: Environment): RunSettings {
  const { calls, nesting, concurrency, storeValueChars, storeTotalChars } = limits;
  const has = { keep: !!kept, models: !!models, input: !!input };
  return { calls, nesting, storeValueChars, storeTotalChars, window: concurrency + PREFETCHED_CALLS, has };
}

/** A script's failure is a value. Only source that cannot be used at all throws, as a `CodemodeSourceError`. */
export async function runScript(source: ScriptSource, environment: Environment): Promise<RunResult> {
  const { signal, limits, scriptTools } = environment;
  const deadline = deadlineOf(source, limits);
  if (signal?.aborted) return failedRun(ABORTED);
  const link = new Link(settingsOf(environment), limits.heapBytes);
  let exchange: Exchange | undefined;
  /** Ends what is waited for before the script is served. Its reason is the failure. */
  const preparing = new AbortController();
  const stop = (failure: ScriptFailure) => (exchange ? exchange.stop(failure) : preparing.abort(failure));
  const abort = () => stop(ABORTED);
  const timer = deadline.ms === Infinity ? undefined : setTimeout(stop, deadline.ms, deadline.failure);
  signal?.addEventListener("abort", abort);
  try {
    const program = await compile(source, preparing.signal);
    link.start(program);
    if (program.reviewed) await program.reviewed;
    // Whether a tool may be called is known only once its server has connected.
    if (scriptTools.refusalOf && scriptTools.unavailable.length > 0)
      await Promise.all(program.arriving(scriptTools).map((name) => scriptTools.waitFor(name, preparing.signal)));
    program.check(scriptTools);
    preparing.signal.throwIfAborted();
    exchange = new Exchange(link, program, source.text, environment);
    return await exchange.finished.promise;
  } catch (error) {
    if (preparing.signal.aborted) return failedRun(preparing.signal.reason);
    if (error instanceof Mistake) return failedRun(mistakeFailure(error, source.text, scriptTools.catalog));
    if (error instanceof CodemodeSourceError) throw error;
    return failedRun(sandboxFailure(error));
  } finally {
    signal?.removeEventListener("abort", abort);
    clearTimeout(timer);
    if (!exchange) await link.discard();
  }
}
