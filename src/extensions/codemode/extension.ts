// The codemode extension, as every host loads it. It holds only what start-up needs: the runner loads on first use.
import type { ExtensionApi, Loadout, LoadoutChanges, ToolDefinition } from "../../api/extension.ts";
import type { Namespace, ToolSpec } from "../../api/tool.ts";
import { type HostDefaults, readSettings, type Settings } from "../../base/settings.ts";
import { identifierOf } from "../../catalog/names.ts";
import { WorkerPool } from "../../vm/pool.ts";
import { describeCodemode, promptSection, scriptCallNote, TOOL_NAME } from "./prompt/texts.ts";
import type { RunnerOptions, ScriptRunner } from "./script-runner.ts";

export interface CodemodeOptions extends RunnerOptions {
  defaults?: HostDefaults;
  /** Workers to share with other sessions. Whoever passes them closes them. */
  pool?: WorkerPool;
  /** Namespaces that the host lists in a section of its own. */
  isListedElsewhere?(namespace: Namespace): boolean;
}

export class Codemode {
  /** For the host to register. */
  readonly tool: ToolDefinition<{ code: string }>;
  readonly #api: ExtensionApi;
  readonly #options: CodemodeOptions;
  readonly #pool: WorkerPool;
  #runner: ScriptRunner | undefined;
  #loading: Promise<ScriptRunner> | undefined;
  #settings: ({ json: string | undefined } & ReturnType<typeof readSettings>) | undefined;
  /** The direct tools that the prompt section declares. Only those may be kept from the model. */
  #inSection: Set<string> | undefined;

  constructor(api: ExtensionApi, options: CodemodeOptions = {}) {
    this.#api = api;
    this.#options = options;
    this.#pool = options.pool ?? new WorkerPool();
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
      execute: async (id, { code }, signal, onUpdate, context) => {
        if (!this.#runner) this.warm();
        const runner = this.#runner ?? (await this.runner());
        return runner.execute({ id, code, settings: this.settings, signal, onUpdate, context });
      },
    };
    api.on("before_agent_start", ({ systemPromptOptions: { sections } }) => {
      const { section, hidden } = this.#section();
      this.#inSection = new Set(hidden);
      if (section) sections[TOOL_NAME] = section;
      else delete sections[TOOL_NAME];
    });
    api.on("tool_execution_end", (event) => this.#runner?.observe(event));
    api.on("session_shutdown", async () => {
      await this.#loading?.catch(() => {});
      if (!options.pool) await this.#pool.close();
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
    this.#pool.warm(this.settings.limits.heapBytes, scripts);
    // If loading fails, the script that needs it reports that.
    this.runner().catch(() => {});
  }

  runner(): Promise<ScriptRunner> {
    this.#loading ??= import("./script-runner.ts").then(({ ScriptRunner }) => {
      this.#runner = new ScriptRunner(this.#api, this.#pool, this.#options);
      return this.#runner;
    });
    return this.#loading;
  }

  /** For effects that no tool call shows, such as a command that the user runs. */
  noteOutsideEffect(): void {
    this.#runner?.noteOutsideEffect();
  }

  /** How much of `inlineBudget` the declarations in the prompt take. */
  get declaredTokens(): number {
    return this.#section().spent;
  }

  #section(): { section: string; spent: number; hidden: string[] } {
    const active = new Set(this.#api.getActiveTools());
    if (!active.has(TOOL_NAME)) return { section: "", spent: 0, hidden: [] };
    const { mode, inlineBudget } = this.settings;
    const tools = this.#api.getAllTools().map((tool) => ({ ...tool, ...this.#forScripts(tool) }));
    const hidden = tools.filter(({ name, exposure }) => mode === "only" && exposure === "direct" && active.has(name));
    const isOursToList = (namespace?: Namespace) => !(namespace && this.#options.isListedElsewhere?.(namespace));
    const written = promptSection({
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
    return { ...written, hidden: hidden.map(({ name }) => name) };
  }

  #forScripts(tool: ToolSpec): ToolSpec {
    return this.#options.knowledge?.forScripts?.(tool) ?? tool;
  }

  #prepareLoadout({ declared, callable, getExposure }: Loadout): LoadoutChanges {
    const { settings } = this;
    const callableNames = new Set(callable.map(({ name }) => name));
    const changes = {
      descriptions: { [TOOL_NAME]: describeCodemode(settings, !!this.#options.modelsOf) } as Record<string, string>,
      hiddenDeclarations: [] as string[],
    };
    for (const tool of declared.filter(({ name }) => callableNames.has(name))) {
      const { name, description } = tool;
      const note = scriptCallNote(this.#forScripts(tool));
      if (settings.mode === "only" && getExposure(name) === "direct" && (this.#inSection?.has(name) ?? true))
        changes.hiddenDeclarations.push(name);
      else if (note) changes.descriptions[name] = `${description}\n${note}`;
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
