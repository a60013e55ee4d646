// The tools as one script sees them: the catalog it began with, and the namespaces that were connecting then.

import type { PendingNamespace, ToolSpec } from "../api/tool.ts";
import { type Limits, theLimit } from "../base/limits.ts";
import { messageOf, spelling } from "../base/text.ts";
import { within } from "../base/until.ts";
import { Catalog } from "./catalog.ts";
import type { ToolGroup } from "./groups.ts";
import { localName, namespaceSpellings } from "./names.ts";

export interface ScriptToolsSource {
  /** Asked once, at first need. */
  catalog(): Catalog;
  pending?: readonly PendingNamespace[];
  /** The tools as they are now. Asked only when a pending namespace has connected. */
  latest?(): readonly ToolSpec[];
  /** Why every call of this tool is certain to be refused, if it is. */
  refusalOf?(name: string): string | undefined;
  /** How to get a tool that the host has and has turned off. */
  explainAbsent?(name: string): string | undefined;
}

interface Connection extends PendingNamespace {
  spellings: string[];
  state: "pending" | "ready" | { failure: string };
}

export class ScriptTools {
  readonly refusalOf: ScriptToolsSource["refusalOf"];
  readonly #first: ScriptToolsSource["catalog"];
  #catalog: Catalog | undefined;
  readonly #connections: Connection[];
  readonly #latest: ScriptToolsSource["latest"];
  readonly #explainAbsent: ScriptToolsSource["explainAbsent"];
  readonly #limits: Pick<Limits, "pendingWaitMs">;

  constructor(source: ScriptToolsSource, limits: Pick<Limits, "pendingWaitMs">) {
    const { catalog, pending = [], latest, refusalOf, explainAbsent } = source;
    this.#explainAbsent = explainAbsent;
    this.#first = catalog;
    this.refusalOf = refusalOf;
    this.#latest = latest;
    this.#limits = limits;
    this.#connections = pending.map((each) => ({
      ...each,
      spellings: namespaceSpellings(each.namespace),
      state: "pending",
    }));
    for (const connection of this.#connections) this.#follow(connection, connection.ready);
  }

  get catalog(): Catalog {
    this.#catalog ??= this.#first();
    return this.#catalog;
  }

  /** The namespaces that cannot be searched, each with the reason. */
  get unavailable(): string[] {
    return this.#connections.flatMap(({ namespace, state }) => {
      if (state === "ready") return [];
      return state === "pending"
        ? `${namespace.name} is still connecting`
        : `${namespace.name} failed to connect: ${state.failure}`;
    });
  }

  /** Whether a tool of this name may yet arrive. */
  mayArrive(name: string): boolean {
    return this.#connectionsFor(name).some(({ state }) => state !== "ready");
  }

  /** The tool that a call means. Waits for its namespace, and throws with the cause when there is none. */
  async resolve(name: string, signal: AbortSignal): Promise<ToolSpec> {
    await this.waitFor(name, signal);
    const tool = this.catalog.find(name);
    if (tool) return tool;
    this.throwIfUnavailable(name);
    throw new ReferenceError(this.explainUnknown(name));
  }

  explainUnknown(name: string): string {
    return this.#explainAbsent?.(name) ?? this.catalog.explainUnknown(name);
  }

  waitForAll(signal: AbortSignal): Promise<void> {
    return this.#wait(this.#connections, this.#limits.pendingWaitMs, signal);
  }

  /** Waits while `name` is, or starts with, a namespace that is connecting. */
  async waitFor(name: string, signal: AbortSignal): Promise<void> {
    for (const connection of this.#connectionsFor(name)) {
      if (this.catalog.find(name)) return;
      await this.#waitForNamed([connection], signal);
    }
  }

  /** Waits for the namespaces that `query` names, and up to `graceMs` for the others. */
  async waitForSearch(query: string, graceMs: number, signal: AbortSignal): Promise<void> {
    if (this.#connections.length === 0) return;
    const words = query.split(/[\s.,]+|__/).map(spelling);
    const named = this.#connections.filter(({ spellings }) => spellings.some((each) => words.includes(each)));
    await Promise.all([this.#waitForNamed(named, signal), this.#wait(this.#connections, graceMs, signal)]);
  }

  throwIfUnavailable(name: string): void {
    const [{ namespace, state } = {}] = this.#connectionsFor(name);
    if (typeof state === "object") throw new Error(`${namespace?.name} failed to connect: ${state.failure}`);
    if (state === "pending") {
      throw new Error(`${namespace?.name} is still connecting after ${theLimit(this.#limits, "pendingWaitMs", "ms")}`);
    }
  }

  /** The keys of `tools` (for the empty path) or of a group in it, such as `mcp` or `mcp.github`. */
  members(path: string): string[] {
    const { catalog } = this;
    if (!path) return catalog.tools.map((tool) => catalog.nameOf(tool));
    if (spelling(path) !== "mcp") return catalog.group(path)?.tools.map(localName) ?? [];
    const servers = [...catalog.groups, ...this.#connections].map(({ namespace }) => namespace.name);
    return [...new Set(servers.filter((name) => name.startsWith("mcp__")).map((name) => name.slice(5)))];
  }

  async group(name: string, signal: AbortSignal): Promise<ToolGroup | undefined> {
    const wanted = spelling(name);
    const named = this.#connections.filter(({ spellings }) => spellings.includes(wanted));
    await this.#waitForNamed(named, signal);
    const group = this.catalog.group(name);
    if (!group && named.length > 0) this.throwIfUnavailable(name);
    return group;
  }

  #follow(connection: Connection, ready: Promise<void>): void {
    const { name } = connection.namespace;
    const isMember = (tool: ToolSpec) =>
      tool.namespace?.name === name || (!tool.namespace && tool.name.startsWith(`${name}__`));
    connection.state = "pending";
    connection.ready = ready
      .then(() => {
        const others = this.catalog.tools.filter((tool) => !isMember(tool));
        this.#catalog = Catalog.of([...others, ...(this.#latest?.().filter(isMember) ?? [])]);
        connection.state = "ready";
      })
      .catch((error) => {
        connection.state = { failure: messageOf(error) };
      });
  }

  #waitForNamed(connections: Connection[], signal: AbortSignal): Promise<void> {
    for (const connection of connections) {
      if (connection.retry) this.#follow(connection, connection.retry());
      connection.retry = undefined;
    }
    return this.#wait(connections, this.#limits.pendingWaitMs, signal);
  }

  /** Longest name first, so that `github__x` waits for `github` before `git`. */
  #connectionsFor(name: string): Connection[] {
    if (this.#connections.length === 0) return [];
    const wanted = spelling(name);
    return this.#connections
      .filter(({ spellings }) => spellings.some((each) => wanted.startsWith(each)))
      .sort((a, b) => b.namespace.name.length - a.namespace.name.length);
  }

  async #wait(connections: Connection[], mostMs: number, signal: AbortSignal): Promise<void> {
    const pending = connections.filter(({ state }) => state === "pending");
    if (pending.length === 0 || mostMs === 0) return;
    await within(mostMs, Promise.all(pending.map(({ ready }) => ready)), signal);
  }
}
