// The types of the results that tools have given in this session, for tools whose schemas do not say.
import { isMcpTool, type ToolSpec } from "../../../api/tool.ts";
import type { McpResult } from "../../../base/content.ts";
import { shapeOf, shapeOfMcpResult } from "../../../catalog/shape.ts";

/** Shapes are worked out when asked for, or this long after a result, so that neither delays a script nor stays in memory. */
const SETTLE_MS = 1000;

export class SeenShapes {
  readonly #shapes = new Map<string, string>();
  readonly #latest = new Map<ToolSpec, unknown>();
  #timer: NodeJS.Timeout | undefined;

  note(tool: ToolSpec, value: unknown): void {
    if (typeof value !== "object") return;
    this.#latest.set(tool, value);
    this.#timer ??= setTimeout(() => this.#settle(), SETTLE_MS).unref();
  }

  of(tool: ToolSpec): string | undefined {
    this.#settle();
    return this.#shapes.get(tool.name);
  }

  #settle(): void {
    for (const [tool, value] of this.#latest) {
      const shape = isMcpTool(tool) ? shapeOfMcpResult(value as McpResult) : shapeOf(value);
      // An empty list says less than a full one did.
      const isPoorer = shape.includes("unknown") && shape.length < (this.#shapes.get(tool.name)?.length ?? 0);
      if (!isPoorer) this.#shapes.set(tool.name, shape);
    }
    this.#latest.clear();
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }
}
