// The codemode extension, as every host loads it. It holds only what start-up needs: the runner loads on first use.

import type {
  ExtensionApi,
  Loadout,
  LoadoutChanges,
  PromptAnswer,
  PromptContext,
  SessionView,
  ToolDefinition,
  ToolInfo,
} from "../../api/extension.ts";
import type { Namespace, ToolSpec } from "../../api/tool.ts";
import { type HostDefaults, readSettings, type Settings } from "../../base/settings.ts";
import { identifierOf } from "../../catalog/names.ts";
import { pool } from "../../vm/pool.ts";
import { hasEffects } from "./calls/knowledge.ts";
import type { Briefings } from "./prompt/briefing.ts";
import { BRIEFING, describeCodemode, promptSection, scriptCallNote, TOOL_NAME } from "./prompt/texts.ts";
import { RecordKeeper } from "./resume/record-keeper.ts";
import type { RunnerOptions, ScriptRunner } from "./script-runner.ts";

export interface CodemodeOptions extends RunnerOptions {
  defaults?: HostDefaults;
  /** Whether to spend some idle time, after the first script, on making later ones faster. */
  rehearses?: boolean;
  /** Namespaces that the host lists in a section of its own. */
  isListedElsewhere?(namespace: Namespace): boolean;
}

/** The tools that scripts can call, and the names of all tools that the model has the declaration of. */
interface Reach {
  callable: ToolInfo[];
  declared: Set<string>;
}

export class Codemode {
  /** For the host to register. */
  readonly tool: ToolDefinition<{ code: string }>;
  readonly #api: ExtensionApi;
  readonly #options: CodemodeOptions;
  /** Ends the scripts that are still running when the session does. */
  readonly #closing = new AbortController();
  readonly #keeper = new RecordKeeper((toolName) => this.#hasEffects(toolName));
  #runner: ScriptRunner | undefined;
  #loading: Promise<ScriptRunner> | undefined;
  #rehearsal: Promise<void> | undefined;
  #briefings: Promise<Briefings> | undefined;
  #settings: ({ json: string | undefined } & ReturnType<typeof readSettings>) | undefined;
  /** The direct tools that the prompt section declares. Only those may be kept from the model. */
  #inSection: Set<string> | undefined;

  constructor(api: ExtensionApi, options: CodemodeOptions = {}) {
    this.#api = api;
    this.#options = options;
    this.tool = {
      name: TOOL_NAME,
      label: TOOL_NAME,
      description: describeCodemode(readSettings({}, options.defaults).settings, !!options.modelsOf),
      promptSnippet: "Batch, chain and filter tool calls in a script",
      parameters: { type: "object", properties: { code: { type: "string" } }, required: ["code"] },
      exposure: "model-only",
      prepareLoadout: (loadout) => this.#prepareLoadout(loadout),
      directCallError(name, { declared, callable }) {
        const isNamed = (tool: ToolSpec) => tool.name === name;
        if (declared.some(isNamed) || !callable.some(isNamed)) return undefined;
        return `Only a ${TOOL_NAME} script can call ${name}: await tools.${identifierOf(name)}(args)`;
      },
      execute: async (id, { code }, given, onUpdate, context) => {
        pool.rouse();
        const signal = given ? AbortSignal.any([given, this.#closing.signal]) : this.#closing.signal;
        if (!this.#runner) pool.warm(this.settings.limits.heapBytes);
        const runner = this.#runner ?? (await this.runner());
        if (pool.loan) await pool.loan;
        const result = await runner.execute({ id, code, settings: this.settings, signal, onUpdate, context });
        if (options.rehearses && !this.#rehearsal) this.warm();
        return result;
      },
    };
    api.on("before_agent_start", async ({ prompt, systemPromptOptions: { sections } }, context) => {
      const { section, hidden, ...tools } = this.#section();
      this.#inSection = new Set(hidden);
      if (section) sections[TOOL_NAME] = section;
      else delete sections[TOOL_NAME];
      return prompt ? this.#brief(prompt, context, tools) : undefined;
    });
    api.on("tool_execution_end", (event, context) => this.#keeper.observe(event, context?.sessionManager));
    api.on("session_shutdown", async () => {
      this.#closing.abort();
      await this.#loading?.catch(() => {});
      this.#runner?.shapes.flush();
    });
  }

  get settings(): Settings {
    return this.#readSettings().settings;
  }

  /** What is wrong with the settings. Each such setting has its default. */
  get problems(): string[] {
    return this.#readSettings().problems.map(({ path, rule }) => `${path.join(".")} ${rule}`);
  }

  /** Gets ready for `scripts` scripts that are about to come. */
  warm(scripts = 1): void {
    pool.warm(this.settings.limits.heapBytes, scripts);
    // If loading fails, the script that needs it reports that.
    this.#rehearsal ??= this.runner()
      .then(async () => (await import("./rehearsal.ts")).rehearse(this.settings, this.#options))
      .catch(() => {});
  }

  runner(): Promise<ScriptRunner> {
    this.#loading ??= import("./script-runner.ts").then(({ ScriptRunner }) => {
      this.#runner = new ScriptRunner(this.#api, this.#keeper, this.#options);
      return this.#runner;
    });
    return this.#loading;
  }

  /** For effects that no tool call shows, such as a command that the user runs. */
  noteOutsideEffect(session: SessionView): void {
    this.#keeper.noteEffect(session);
  }

  newsOfKill(session: SessionView): Promise<string | undefined> {
    return this.#keeper.newsOfKill(session);
  }

  #hasEffects(toolName: string): boolean {
    if (toolName === TOOL_NAME) return false;
    const tool = this.#api.getAllTools().find(({ name }) => name === toolName);
    return !tool || hasEffects(this.#forScripts(tool));
  }

  /** How much of `inlineBudget` the declarations in the prompt take. */
  get declaredTokens(): number {
    return this.#section().spent;
  }

  async #brief(
    prompt: string,
    context: PromptContext,
    { callable, declared }: Reach,
  ): Promise<PromptAnswer | undefined> {
    const budget = this.settings.briefingBudget;
    const undeclared = new Set(callable.map(({ name }) => name)).difference(declared);
    if (budget === 0 || undeclared.size === 0) return undefined;
    this.#briefings ??= import("./prompt/briefing.ts").then(({ Briefings }) => new Briefings());
    const request = { prompt, context, callable, undeclared, budget, shapes: this.#runner?.shapes };
    const content = await (await this.#briefings).write(request);
    return content ? { message: { customType: BRIEFING, content, display: false } } : undefined;
  }

  #section(): { section: string; spent: number; hidden: string[] } & Reach {
    const active = new Set(this.#api.getActiveTools());
    if (!active.has(TOOL_NAME)) return { section: "", spent: 0, hidden: [], callable: [], declared: active };
    const { mode, inlineBudget } = this.settings;
    const callable = this.#api
      .getAllTools()
      .filter(({ name, exposure }) =>
        exposure === "direct" ? active.has(name) : exposure === "codemode" || exposure === "deferred",
      );
    const tools = callable.map((tool) =>
      tool.exposure === "deferred" ? tool : { ...tool, ...this.#forScripts(tool) },
    );
    const hidden = tools.filter(({ exposure }) => mode === "only" && exposure === "direct");
    const isOursToList = (namespace?: Namespace) => !(namespace && this.#options.isListedElsewhere?.(namespace));
    const { section, spent, chosen } = promptSection({
      listed: tools.filter(
        ({ exposure, namespace }) => exposure === "codemode" || (exposure === "deferred" && isOursToList(namespace)),
      ),
      hidden,
      connecting: this.#api
        .getPendingNamespaces()
        .map(({ namespace }) => namespace)
        .filter(isOursToList),
      budget: inlineBudget,
    });
    const declared = new Set([...active, ...chosen.values().map(({ name }) => name)]);
    return { section, spent, hidden: hidden.map(({ name }) => name), callable, declared };
  }

  #forScripts(tool: ToolSpec): ToolSpec {
    return this.#options.knowledge?.forScripts?.(tool) ?? tool;
  }

  #prepareLoadout({ declared, callable, getExposure }: Loadout): LoadoutChanges {
    const { settings } = this;
    const callableNames = new Set(callable.map(({ name }) => name));
    const description = describeCodemode(settings, !!this.#options.modelsOf, callableNames.has("read"));
    const changes = {
      descriptions: { [TOOL_NAME]: description } as Record<string, string>,
      hiddenDeclarations: [] as string[],
    };
    for (const tool of declared.filter(({ name }) => callableNames.has(name))) {
      const { name } = tool;
      const note = scriptCallNote(this.#forScripts(tool));
      if (settings.mode === "only" && getExposure(name) === "direct" && (this.#inSection?.has(name) ?? true))
        changes.hiddenDeclarations.push(name);
      else if (note) changes.descriptions[name] = `${tool.description}\n${note}`;
    }
    return changes;
  }

  #readSettings(): ReturnType<typeof readSettings> {
    const given = this.#api.getSettings().codemode;
    const json = JSON.stringify(given);
    if (!this.#settings || this.#settings.json !== json)
      this.#settings = { json, ...readSettings(given, this.#options.defaults) };
    return this.#settings;
  }
}
