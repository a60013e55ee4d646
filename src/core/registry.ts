// The tools of a host, and the namespaces whose tools are still to come.
import type { Exposure, ToolDefinition } from "../api/extension.ts";
import type { PendingNamespace } from "../api/tool.ts";
import type { JsonObject } from "../base/json.ts";

export interface HostTool<Args = JsonObject> extends ToolDefinition<Args> {
  /** Whether it runs without a grant, being unable to change or send out anything by itself. */
  isHarmless?: boolean;
  /** For a tool that is of use to the model only beside certain others. */
  isOffered?(callable: readonly HostTool[]): boolean;
}

export const exposureOf = (tool: HostTool): Exposure => tool.exposure ?? "direct";

/** The registry at one moment. It never changes, so a script or a prompt can hold on to it. */
export class Snapshot {
  readonly all: readonly HostTool[];
  readonly declared: readonly HostTool[];
  readonly callable: readonly HostTool[];
  readonly pending: readonly PendingNamespace[];
  readonly #callableByName: Map<string, HostTool>;

  constructor(all: readonly HostTool[], pending: PendingNamespace[]) {
    const having = (...exposures: Exposure[]) => all.filter((tool) => exposures.includes(exposureOf(tool)));
    this.all = all;
    this.callable = having("direct", "codemode", "deferred");
    this.declared = having("direct", "model-only").filter((tool) => tool.isOffered?.(this.callable) ?? true);
    this.pending = pending;
    this.#callableByName = new Map(this.callable.map((tool) => [tool.name, tool]));
  }

  findCallable(name: string): HostTool | undefined {
    return this.#callableByName.get(name);
  }
}

export class Registry {
  readonly #tools = new Map<string, HostTool>();
  readonly #pending = new Map<string, PendingNamespace>();
  #snapshot: Snapshot | undefined;

  get snapshot(): Snapshot {
    this.#snapshot ??= new Snapshot([...this.#tools.values()], [...this.#pending.values()]);
    return this.#snapshot;
  }

  register<Args>(tool: HostTool<Args>): void {
    if (this.#tools.has(tool.name))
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
