// The sandbox for programs that bring their own tools and need no agent host.
import pLimit from "p-limit";
import { isMcpTool, type ToolSpec } from "../api/tool.ts";
import { isObject, type JsonObject } from "../base/json.ts";
import { DEFAULT_LIMITS, type Limits, theLimit } from "../base/limits.ts";
import { limitsSchema } from "../base/settings.ts";
import { fitArguments } from "../catalog/arguments.ts";
import { Catalog } from "../catalog/catalog.ts";
import { Lookups } from "../catalog/lookups.ts";
import { ScriptTools } from "../catalog/script-tools.ts";
import { readSource } from "../script/source.ts";
import type { ScriptFailure } from "./failure.ts";
import { forScript } from "./mcp-results.ts";
import type { OutputItem } from "./output.ts";
import { revive } from "./print.ts";
import { kindOf, replyWith } from "./replies.ts";
import { runScript } from "./run.ts";
import { type KeptValues, StoreContents, StoreDraft, type StoreWrites } from "./store.ts";

export interface SandboxTool extends ToolSpec {
  /** Returns JSON data for the script. What it throws rejects the script's call. The arguments are not validated. */
  execute(args: JsonObject, context: { signal: AbortSignal }): unknown;
}

export interface SandboxOptions {
  tools?: readonly SandboxTool[];
  limits?: Partial<Limits>;
}

export interface ExecuteOptions {
  signal?: AbortSignal;
  /** What `load` starts with. It is not changed: the script's writes come back as `storeWrites`. */
  store?: Readonly<JsonObject>;
  /** The script's global `input`. */
  input?: JsonObject;
  /** Gets each item as it is printed. */
  onOutput?(item: OutputItem): void;
}

export type SandboxResult = {
  /** What the script printed, ending with its returned value. */
  output: OutputItem[];
  /** What the script overlooked, such as an MCP error that it never checked. */
  notes: string[];
} & ({ ok: true; value: unknown; exitCode?: number; storeWrites: StoreWrites } | { ok: false; error: ScriptFailure });

/** Kept values last for one script, since the next may be another user's. */
function keptInMemory(limits: Limits): KeptValues {
  const values = new Map<string, string | undefined>();
  let bytes = 0;
  return {
    keys: () => values.keys(),
    get: (key) => values.get(key),
    set(key, json) {
      const sizeOf = (text?: string) => (text === undefined ? 0 : Buffer.byteLength(key) + Buffer.byteLength(text));
      const total = bytes + sizeOf(json) - sizeOf(values.get(key));
      if (total > limits.keptBytes)
        throw new RangeError(`The kept values would be over ${theLimit(limits, "keptBytes", "bytes")}.`);
      bytes = total;
      if (json === undefined) values.delete(key);
      else values.set(key, json);
    },
  };
}

export class CodemodeSandbox {
  readonly #running = new Set<Promise<unknown>>();
  readonly #catalog: Catalog;
  readonly #limits: Limits;
  readonly #closing = new AbortController();

  constructor({ tools = [], limits = {} }: SandboxOptions = {}) {
    const { data, error } = limitsSchema.safeParse(limits);
    if (error)
      throw new RangeError(
        error.issues.map(({ path, message }) => `${["limits", ...path].join(".")} ${message}`).join("; "),
      );
    // With no output schema, a declaration would promise text.
    this.#catalog = new Catalog(tools.map((tool) => ({ outputSchema: {}, ...tool, execute: tool.execute.bind(tool) })));
    this.#limits = { ...DEFAULT_LIMITS, ...data };
  }

  /** Runs a script in a fresh VM. Rejects only with a `CodemodeSourceError`, or when the sandbox is closed. */
  async execute(code: string, { signal, store = {}, input, onOutput }: ExecuteOptions = {}): Promise<SandboxResult> {
    if (this.#closing.signal.aborted) throw new Error("The sandbox is closed");
    const limits = this.#limits;
    const scriptTools = new ScriptTools({ catalog: () => this.#catalog }, limits);
    const queue = pLimit(limits.concurrency);
    let draft: StoreDraft | undefined;

    const running = runScript(readSource(code, limits), {
      limits,
      input,
      onOutput,
      kept: keptInMemory(limits),
      scriptTools,
      lookups: new Lookups(scriptTools, { limits }),
      signal: AbortSignal.any([this.#closing.signal, ...(signal ? [signal] : [])]),
      async callTool(name, given, signal) {
        const tool = (await scriptTools.resolve(name, signal)) as SandboxTool;
        const args = fitArguments(tool, given);
        const value = await queue(() => (signal.aborted ? undefined : tool.execute(args, { signal })));
        return replyWith(
          isMcpTool(tool) && isObject(value) ? forScript(value, tool) : value,
          limits,
          kindOf(tool, value),
        );
      },
      openStore() {
        const contents = new StoreContents();
        for (const [key, value] of Object.entries(store)) contents.put(key, value);
        draft = new StoreDraft(contents);
        return draft;
      },
    });
    this.#running.add(running);
    const { failure, output, notes, returned, exitCode } = await running.finally(() => this.#running.delete(running));
    if (failure) return { ok: false, error: failure, output, notes };
    const value = returned?.exotic ? revive(returned.tree) : returned?.tree;
    return { ok: true, value, exitCode, output, notes, storeWrites: draft?.writes ?? { set: {}, delete: [] } };
  }

  /** Aborts running scripts and waits for them to end. Workers belong to the process and do not keep it alive. */
  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.allSettled(this.#running);
  }
}
