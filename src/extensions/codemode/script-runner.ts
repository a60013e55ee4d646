// Runs a session's scripts, and owns what outlasts each of them. Loaded at the first script, never at start-up.
// A script flows in a line: read its source, open its records, run it, commit its store, and write its result.

import type { ExtensionApi, OnUpdate, SessionView, ToolContext, ToolResult } from "../../api/extension.ts";
import type { Settings } from "../../base/settings.ts";
import { messageOf, plural } from "../../base/text.ts";
import { Lookups } from "../../catalog/lookups.ts";
import { ScriptTools } from "../../catalog/script-tools.ts";
import { type Environment, failedRun, type RunResult, runScript } from "../../sandbox/run.ts";
import { readSource, type ScriptSource } from "../../script/source.ts";
import { CatalogCache } from "./calls/catalog-cache.ts";
import { hasEffects, type ScriptFacts, type ToolKnowledge } from "./calls/knowledge.ts";
import { CallLog } from "./calls/log.ts";
import { RateLimits } from "./calls/rate-limits.ts";
import { ToolCalls } from "./calls/tool-calls.ts";
import type { CodemodeDetails } from "./details.ts";
import { ModelCalls, type ModelRegistry } from "./models/models.ts";
import { reusedCalls } from "./output/call-summary.ts";
import { Progress } from "./output/progress.ts";
import { resultOf } from "./output/result.ts";
import { referenceTopics } from "./prompt/reference.ts";
import { SeenShapes } from "./prompt/seen-shapes.ts";
import { Journal } from "./resume/journal.ts";
import type { RecordKeeper } from "./resume/record-keeper.ts";
import { ScriptStore } from "./store/script-store.ts";
import { SessionStore } from "./store/session-store.ts";

export interface RunnerOptions extends Pick<Environment, "input" | "onOutput"> {
  knowledge?: ToolKnowledge;
  /** The models that a call's context gives access to. */
  modelsOf?(context: ToolContext): ModelRegistry;
  /** Makes every script resume, as if its options line said so. */
  resumes?: boolean;
  /** Whether the user can have a script's changes to files undone. */
  canUndo?: boolean;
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

/** What one script has of its own. */
interface Parts {
  source: ScriptSource;
  script: ScriptFacts;
  log: CallLog;
  progress: Progress;
  journal: Journal;
  store: ScriptStore;
  models: ModelCalls | undefined;
}

export class ScriptRunner {
  readonly shapes = new SeenShapes();
  readonly #api: ExtensionApi;
  readonly #keeper: RecordKeeper;
  readonly #options: RunnerOptions;
  readonly #catalogs: CatalogCache;
  readonly #store = new SessionStore();
  readonly #rateLimits = new RateLimits();

  constructor(api: ExtensionApi, keeper: RecordKeeper, options: RunnerOptions) {
    this.#api = api;
    this.#keeper = keeper;
    this.#options = options;
    this.#catalogs = new CatalogCache(api, options.knowledge ?? {});
  }

  async execute(request: ScriptRequest): Promise<ToolResult<CodemodeDetails>> {
    const startedAt = performance.now();
    const { id, settings, onUpdate, context } = request;
    const { limits } = settings;
    const source = readSource(request.code, limits);
    const resumes = source.options.resume ?? this.#options.resumes ?? false;
    const session = context?.sessionManager;
    const notes = new Map<string, string>();
    const script: ScriptFacts = {
      id,
      cwd: context?.cwd ?? "",
      note: (text, topic = text) => void notes.set(topic, text),
    };
    const progress = new Progress(
      onUpdate && ((progress) => onUpdate({ content: [], details: { ...log.details(), progress } })),
    );
    const log: CallLog = new CallLog(id, progress.noteChange);
    const registry = settings.hasModels && context ? this.#options.modelsOf?.(context) : undefined;
    const models = registry && new ModelCalls(registry, log, limits, { parent: id, session: session?.getSessionId() });
    const store = new ScriptStore(this.#api, this.#store, settings.keepsStore ? session : undefined, limits);
    const records = this.#keeper.recordsOf(session);
    const journal = await Journal.open(records, source, { resumes, folder: script.cwd }, limits);
    const common = { log, options: source.options, settings, startedAt };
    if (typeof journal === "string") {
      progress.close();
      return resultOf({ ...common, run: failedRun({ kind: "script", message: journal }), notes: [] });
    }

    let run: RunResult | undefined;
    let offersResume = false;
    try {
      run = await this.#run(request, { source, script, log, progress, journal, models, store });
    } finally {
      progress.close();
      offersResume = (await journal.close(!run || !!run.failure || run.unseenFailures > 0)) && !!session;
    }
    const aboutResume = [
      ...(resumes ? [`Reused ${plural(reusedCalls(log), "call")} of the failed script.`, ...journal.notes] : []),
      ...(offersResume && records.problem
        ? [`The records for resume end with this process, as they could not be saved: ${records.problem}`]
        : []),
    ];
    const shownImages = run.output.filter(({ type }) => type === "image").length;
    const result = resultOf({
      ...common,
      run,
      notes: [...aboutResume, ...notes.values(), ...(models?.noteUnshownImages(shownImages) ?? [])],
      usage: models?.usage,
      offersResume,
      keepOutput: store.keepOutput,
    });
    await store.saving;
    return result;
  }

  storeSizes(session: SessionView): [key: string, chars: number][] {
    return this.#store.contents(session).sizes();
  }

  async #run(
    { id, settings, signal, context }: ScriptRequest,
    { source, script, log, progress, journal, models, store }: Parts,
  ): Promise<RunResult> {
    const { limits, searchGraceMs, refusesLongQueries } = settings;
    const { knowledge = {}, canUndo, input, onOutput } = this.#options;
    const current = () => this.#catalogs.of(context?.tools ?? []);
    const scriptTools = new ScriptTools(
      {
        catalog: current,
        pending: context ? this.#api.getPendingNamespaces() : [],
        latest: () => current().tools,
        refusalOf: context?.refusalOf,
        explainAbsent: knowledge.explainAbsent,
      },
      limits,
    );
    const calls = new ToolCalls({
      scriptTools,
      settings,
      limits,
      script,
      knowledge,
      log,
      journal,
      shapes: this.shapes,
      rateLimits: this.#rateLimits,
      onChange: progress.noteChange,
      // Without a context the catalog is empty, so no call gets this far.
      execute: (...call) => this.#keeper.asOwnCall(id, () => (context as ToolContext).executeTool(...call)),
    });

    try {
      const run = await runScript(source, {
        limits,
        signal,
        scriptTools,
        lookups: new Lookups(scriptTools, {
          limits,
          searchGraceMs,
          refusesLongQueries,
          seenShape: (tool) => this.shapes.of(tool),
          topics: () =>
            referenceTopics(settings, {
              hasModels: !!models,
              canResume: !!context?.sessionManager,
              canUndo,
              hasInput: !!input,
            }),
        }),
        models,
        callTool: (name, args, signal, isLarge) => calls.call(name, args, signal, isLarge),
        openStore: store.open,
        kept: store.kept,
        input,
        onOutput(item) {
          progress.noteOutput(item);
          onOutput?.(item);
        },
      });
      for (const [name, unsent] of run.unsent) {
        const tool = scriptTools.catalog.find(name);
        log.count({ name: tool?.name ?? name, hasEffects: !!tool && hasEffects(tool) }, "unstarted", unsent);
      }
      if (run.exitCode) run.failure ??= { kind: "script", message: `The script exited with code ${run.exitCode}.` };
      if (!run.failure && store.isLost)
        script.note("There is no session to keep the store in, so what this script stored is gone.");
      try {
        if (!run.failure) store.commit();
      } catch (error) {
        run.failure = {
          kind: "sandbox",
          message: `The script ran, but its store could not be saved: ${messageOf(error)}`,
        };
      }
      return run;
    } finally {
      store.release();
      await calls.close();
    }
  }
}
