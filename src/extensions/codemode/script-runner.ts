// Runs a session's scripts, and owns what outlasts each of them. Loaded at the first script, never at start-up.
// A script flows in a line: read its source, open its records, run it, commit its store, and write its result.
import type { ExtensionApi, HostEvents, OnUpdate, SessionView, ToolContext, ToolResult } from "../../api/extension.ts";
import type { Settings } from "../../base/settings.ts";
import { messageOf, plural } from "../../base/text.ts";
import { Directory } from "../../catalog/directory.ts";
import { Discovery } from "../../catalog/discovery.ts";
import { failedRun, type RunResult, runScript } from "../../sandbox/run.ts";
import { StoreContents, StoreDraft } from "../../sandbox/store.ts";
import { readSource, type ScriptSource } from "../../script/source.ts";
import type { WorkerPool } from "../../vm/pool.ts";
import { CatalogCache } from "./calls/catalog-cache.ts";
import { hasEffects, type ToolKnowledge } from "./calls/knowledge.ts";
import { CallLog } from "./calls/log.ts";
import { ToolCalls } from "./calls/tool-calls.ts";
import type { CodemodeDetails } from "./details.ts";
import { ModelCalls, type ModelRegistry } from "./models/models.ts";
import { reusedCalls } from "./output/call-summary.ts";
import { Progress } from "./output/progress.ts";
import { resultOf } from "./output/result.ts";
import { referenceTopics } from "./prompt/reference.ts";
import { SeenShapes } from "./prompt/seen-shapes.ts";
import { TOOL_NAME } from "./prompt/texts.ts";
import { Journal } from "./resume/journal.ts";
import { Records } from "./resume/records.ts";
import { StaleFileGuard } from "./resume/stale-files.ts";
import { SessionStore, STORE_ENTRY } from "./session-store.ts";

export interface RunnerOptions {
  knowledge?: ToolKnowledge;
  /** The models that a call's context gives access to. */
  modelsOf?(context: ToolContext): ModelRegistry;
}

export interface ScriptRequest {
  id: string;
  code: string;
  settings: Settings;
  signal: AbortSignal | undefined;
  onUpdate: OnUpdate | undefined;
  /** Absent when the tool is called outside any session. */
  context: ToolContext | undefined;
}

export class ScriptRunner {
  readonly #api: ExtensionApi;
  readonly #pool: WorkerPool;
  readonly #options: RunnerOptions;
  readonly #catalogs: CatalogCache;
  readonly #store = new SessionStore();
  readonly #records = new Records();
  readonly #shapes = new SeenShapes();
  /** By script, its calls that the host is still running. They may outlast the script. */
  readonly #hostCalls = new Map<string, number>();

  constructor(api: ExtensionApi, pool: WorkerPool, options: RunnerOptions) {
    this.#api = api;
    this.#pool = pool;
    this.#options = options;
    this.#catalogs = new CatalogCache(api, options.knowledge ?? {});
  }

  async execute(request: ScriptRequest): Promise<ToolResult<CodemodeDetails>> {
    const startedAt = performance.now();
    const { id, settings, onUpdate, context } = request;
    const { modelsOf } = this.#options;
    const source = readSource(request.code, settings.limits);
    const { options } = source;
    const progress = new Progress(onUpdate && (() => onUpdate({ content: [], details: log.details() })));
    const log: CallLog = new CallLog(id, progress.changed);
    const session = context?.sessionManager;
    const registry = !settings.hasModels || !context ? undefined : modelsOf?.(context);
    const models =
      registry && new ModelCalls(registry, log, settings.limits, { parent: id, session: session?.getSessionId() });
    const notes: string[] = [];

    const journal = Journal.open(this.#records, source, session, settings.limits);
    let run: RunResult | undefined;
    let offersResume = false;
    if (typeof journal === "string") run = failedRun({ kind: "script", message: journal });
    else {
      try {
        run = await this.#run(request, source, { log, journal, models, notes });
      } finally {
        progress.close();
        offersResume = journal.close(!run || !!run.failure) && !!session;
      }
      if (options.resume) notes.push(`Reused ${plural(reusedCalls(log), "call")} of the failed script.`);
    }
    notes.push(...(models?.noteUnshownImages(run.output.filter(({ type }) => type === "image").length) ?? []));
    return resultOf({ run, log, options, settings, notes, usage: models?.usage, offersResume, startedAt });
  }

  /** Notes a call that no script of ours made, as its effects make records stale. Scripts report their own. */
  observe({ toolName, parentToolCallId, durationMs }: HostEvents["tool_execution_end"]): void {
    if (durationMs === undefined || toolName === TOOL_NAME || this.#hostCalls.has(parentToolCallId ?? "")) return;
    if (parentToolCallId && this.#hostCalls.keys().some((id) => parentToolCallId.startsWith(`${id}/`))) return;
    const tool = this.#api.getAllTools().find(({ name }) => name === toolName);
    if (!tool || hasEffects(this.#options.knowledge?.forScripts?.(tool) ?? tool)) this.noteOutsideEffect();
  }

  noteOutsideEffect(): void {
    this.#records.noteEffect();
  }

  storeSizes(session: SessionView): [key: string, chars: number][] {
    return this.#store.contents(session).sizes();
  }

  async #run(
    { id, settings, signal, context }: ScriptRequest,
    source: ScriptSource,
    {
      log,
      journal,
      models,
      notes,
    }: { log: CallLog; journal: Journal; models: ModelCalls | undefined; notes: string[] },
  ): Promise<RunResult> {
    const { limits } = settings;
    const { knowledge = {} } = this.#options;
    const current = () => this.#catalogs.of(context?.tools ?? []);
    const pending = context ? this.#api.getPendingNamespaces() : [];
    const directory = new Directory({ catalog: current(), pending, latest: () => current().tools }, limits);
    const calls = new ToolCalls({
      directory,
      settings,
      knowledge,
      log,
      journal,
      shapes: this.#shapes,
      guard: source.options.resume ? new StaleFileGuard(knowledge, context?.cwd ?? "") : undefined,
      // Without a context the catalog is empty, so no call gets this far.
      execute: (name, args, signal) =>
        this.#asOwnCall(id, () => (context as ToolContext).executeTool(name, args, { signal })),
    });
    const session = settings.keepsStore ? context?.sessionManager : undefined;
    const storeTurn = Promise.withResolvers<void>();
    let draft: StoreDraft | undefined;

    try {
      const run = await runScript(source, {
        pool: this.#pool,
        limits,
        signal,
        directory,
        discovery: new Discovery(directory, {
          limits,
          searchGraceMs: settings.searchGraceMs,
          refusesLongQueries: settings.refusesLongQueries,
          seenShape: (tool) => this.#shapes.of(tool),
          topics: () => referenceTopics(settings, { hasModels: !!models, canResume: !!context?.sessionManager }),
        }),
        models,
        callTool: (name, args, signal) => calls.call(name, args, signal),
        openStore: async (signal) => {
          if (session) await this.#store.waitForTurn(storeTurn.promise);
          signal.throwIfAborted();
          draft = new StoreDraft(session ? this.#store.contents(session) : new StoreContents(), limits);
          return draft;
        },
      });
      for (const [name, unsent] of run.unsent) {
        const tool = directory.catalog.find(name);
        log.count({ name: tool?.name ?? name, hasEffects: !!tool && hasEffects(tool) }, "unstarted", unsent);
      }
      const writes = run.failure ? undefined : draft?.writes;
      if (writes && !session)
        notes.push("There is no session to keep the store in, so what this script stored is gone.");
      try {
        if (writes && session) this.#api.appendEntry(STORE_ENTRY, writes);
      } catch (error) {
        run.failure = {
          kind: "sandbox",
          message: `The script ran, but its store could not be saved: ${messageOf(error)}`,
        };
      }
      return run;
    } finally {
      storeTurn.resolve();
      await calls.close();
    }
  }

  async #asOwnCall<Outcome>(id: string, call: () => Promise<Outcome>): Promise<Outcome> {
    this.#hostCalls.set(id, (this.#hostCalls.get(id) ?? 0) + 1);
    try {
      return await call();
    } finally {
      const left = (this.#hostCalls.get(id) ?? 1) - 1;
      if (left > 0) this.#hostCalls.set(id, left);
      else this.#hostCalls.delete(id);
    }
  }
}
