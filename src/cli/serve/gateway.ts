// What all clients of one `codemode serve` have in common: the config as last saved, the servers, and what is listed.
import type { Prompt, Tool } from "@modelcontextprotocol/server";
import { readSettings } from "../../base/settings.ts";
import { identifierOf, localName } from "../../catalog/names.ts";
import type { Config } from "../../core/config/config.ts";
import type { ConfigWatch } from "../../core/config/watch.ts";
import { createHost } from "../../core/create-host.ts";
import type { Host } from "../../core/host.ts";
import type { McpServers } from "../../core/mcp/servers.ts";
import { absenceOf, namespaceOf } from "../../core/mcp/tools.ts";
import type { Session } from "../../core/session-log.ts";
import { TOOL_NAME } from "../../extensions/codemode/prompt/texts.ts";
import type { CommandContext } from "../context.ts";
import { describeTool, instructionsFor, type ServerEntry } from "./directory.ts";

/** How long after our start a client waits for unknown servers: briefly for their descriptions, longer for declared tools. */
const START_WAIT_MS = { brief: 2000, long: 10_000 };

export interface Lists {
  tools: Tool[];
  prompts: Prompt[];
}

export class Gateway {
  readonly servers: McpServers;
  readonly configWatch: ConfigWatch;
  readonly #hosts = new Set<Host>();
  readonly #listeners = new Set<() => void>();
  /** Runs nothing. Every session is offered what this one is. */
  readonly #sample: Host;
  #saved: Pick<CommandContext, "config" | "hostOptions">;
  #lists: Promise<Lists> | undefined;
  #instructions: string | undefined;

  constructor(context: CommandContext) {
    this.servers = context.servers;
    this.#saved = context;
    this.#sample = this.openHost();
    this.servers.onChange(() => this.#changed());
    this.configWatch = context.onConfigChange((saved) => {
      this.#saved = saved;
      this.servers.update(saved.config.servers);
      for (const host of this.#hosts) host.configure(saved.hostOptions);
      this.#changed();
    });
  }

  get config(): Config {
    return this.#saved.config;
  }

  /** A host that follows the config until it is closed. Only one with a session keeps a store and grants. */
  openHost(session?: Session): Host {
    const host = createHost({
      ...this.#saved.hostOptions,
      session,
      codemode: { rehearses: true },
      keepsHistory: false,
      keepsGrants: !!session,
    });
    this.#hosts.add(host);
    host.on("session_shutdown", () => void this.#hosts.delete(host));
    return host;
  }

  /** Calls back when the lists may have changed. The returned function ends that. */
  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** Waits for the servers that a first list should have. Some clients never list again. */
  started(): Promise<void> {
    this.configWatch.check();
    const { servers, codemode } = this.#saved.config;
    const declaresTools = servers.some(({ exposure, toolExposure = {} }) =>
      [exposure, ...Object.values(toolExposure)].includes("direct"),
    );
    return this.#waitUntil(declaresTools || readSettings(codemode).settings.needsServers ? "long" : "brief");
  }

  async instructions(): Promise<string | undefined> {
    if (this.#instructions === undefined) await this.#waitUntil("brief");
    this.#instructions ??= instructionsFor(this.#entries());
    return this.#instructions;
  }

  lists(): Promise<Lists> {
    this.#lists ??= this.#tools().then((tools) => ({ tools, prompts: this.servers.prompts() }));
    return this.#lists;
  }

  #waitUntil(wait: keyof typeof START_WAIT_MS): Promise<void> {
    return this.servers.started(START_WAIT_MS[wait] - 1000 * process.uptime());
  }

  #changed(): void {
    this.#lists = this.#instructions = undefined;
    // The hosts hear of the same change, and must have taken it in.
    queueMicrotask(() => {
      for (const listener of this.#listeners) listener();
    });
  }

  async #tools(): Promise<Tool[]> {
    const { tools } = await this.#sample.offer();
    const others = this.#sample.registry.snapshot.callable
      .filter(({ namespace }) => !namespace)
      .map(({ name }) => name);
    return tools.map(({ name, description, parameters, annotations }) => ({
      name,
      description,
      inputSchema: parameters as Tool["inputSchema"],
      annotations,
      ...(name === TOOL_NAME && {
        description: describeTool(description, this.#entries(), others),
        // Claude Code otherwise sends the model only the tool's name.
        _meta: { "anthropic/alwaysLoad": true },
      }),
    }));
  }

  #entries(): ServerEntry[] {
    const byNamespace = Map.groupBy(this.#sample.registry.snapshot.callable, ({ namespace }) => namespace?.name);
    return this.servers.all.flatMap((server) => {
      const { name, description } = namespaceOf(server);
      const tools = (byNamespace.get(name) ?? []).map((tool) => identifierOf(localName(tool)));
      if (server.config.exposure === "hidden" && tools.length === 0) return [];
      return { name, description, state: absenceOf(server), tools };
    });
  }
}
