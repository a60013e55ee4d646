// The tools of a host, and the namespaces whose tools are still to come.
import type { Exposure, OnUpdate, ToolContext, ToolDefinition, ToolResult } from "../api/extension.ts";
import type { PendingNamespace } from "../api/tool.ts";
import type { JsonObject } from "../base/json.ts";
import type { Asker } from "./mcp/questions.ts";

export interface HostContext extends ToolContext {
  /** Puts a server's question to the person, if there is one. */
  ask?: Asker;
}

export interface HostTool<Args = JsonObject> extends ToolDefinition<Args> {
  /** Whether it runs without a grant, being unable to change or send out anything by itself. */
  isHarmless?: boolean;
  /** For a server's tool: what a lasting grant is tied to. `identity` may hold secrets. */
  origin?: { server: string; identity: string; tool: string };
  /** For a tool that is of use to the model only beside certain others. */
  isOffered?(callable: readonly HostTool[]): boolean;
  execute(
    id: string,
    args: Args,
    signal: AbortSignal | undefined,
    onUpdate: OnUpdate | undefined,
    context: HostContext,
  ): Promise<ToolResult>;
}

export const exposureOf = (tool: HostTool): Exposure => tool.exposure ?? "direct";

const isCallable = (tool: HostTool): boolean => !["model-only", "hidden"].includes(exposureOf(tool));
const isDeclarable = (tool: HostTool): boolean => ["direct", "model-only"].includes(exposureOf(tool));

/** The registry at one moment. It never changes, so a script or a prompt can hold on to it. */
export class Snapshot {
  readonly declared: readonly HostTool[];
  readonly callable: readonly HostTool[];
  readonly pending: readonly PendingNamespace[];
  /** The shared tools under these. They are not copied, so a session costs the same however many there are. */
  readonly base: Snapshot | undefined;
  readonly #own: Map<string, HostTool>;

  constructor(own: readonly HostTool[], pending: readonly PendingNamespace[], base?: Snapshot) {
    this.#own = new Map(own.map((tool) => [tool.name, tool]));
    this.base = base;
    const callable = own.filter(isCallable);
    const changesCallable = callable.length > 0 || own.some(({ name }) => base?.find(name));
    this.callable = base && !changesCallable ? base.callable : this.#over(callable, base?.callable);
    this.declared = this.#over(
      own.filter((tool) => isDeclarable(tool) && (tool.isOffered?.(this.callable) ?? true)),
      base?.declared,
    );
    this.pending = [...pending, ...(base?.pending ?? [])];
  }

  get all(): readonly HostTool[] {
    return this.#over([...this.#own.values()], this.base?.all);
  }

  find(name: string): HostTool | undefined {
    return this.#own.get(name) ?? this.base?.find(name);
  }

  findCallable(name: string): HostTool | undefined {
    const tool = this.find(name);
    return tool && isCallable(tool) ? tool : undefined;
  }

  #over(own: HostTool[], shared: readonly HostTool[] = []): HostTool[] {
    return own.concat(shared.filter(({ name }) => !this.#own.has(name)));
  }
}

export class Registry {
  /** Tools that many hosts have in common. One of this registry's own stands in front of a namesake that arrives there. */
  shared: Registry | undefined;
  readonly #tools = new Map<string, HostTool>();
  readonly #pending = new Map<string, PendingNamespace>();
  #snapshot: Snapshot | undefined;

  get snapshot(): Snapshot {
    const base = this.shared?.snapshot;
    if (!this.#snapshot || this.#snapshot.base !== base)
      this.#snapshot = new Snapshot([...this.#tools.values()], [...this.#pending.values()], base);
    return this.#snapshot;
  }

  register<Args>(tool: HostTool<Args>): void {
    if (this.#tools.has(tool.name) || this.shared?.snapshot.find(tool.name))
      throw new Error(`A tool named ${tool.name} is already registered. Give yours another name.`);
    this.#tools.set(tool.name, tool as HostTool);
    this.#snapshot = undefined;
  }

  unregister(name: string): void {
    this.#tools.delete(name);
    this.#snapshot = undefined;
  }

  /** The namespace is pending until it is set again or cleared. */
  setPending(name: string, pending: PendingNamespace | undefined): void {
    if (pending) this.#pending.set(name, pending);
    else this.#pending.delete(name);
    this.#snapshot = undefined;
  }
}
