// One catalog for as long as the host's tools stay the same, so that its search index is built once.
import type { CallableTool, ExtensionApi } from "../../../api/extension.ts";
import type { ToolSpec } from "../../../api/tool.ts";
import { Catalog } from "../../../catalog/catalog.ts";
import type { ToolKnowledge } from "./knowledge.ts";

/** Pi's names for MCP tools keep only ASCII. Its labels, `server/tool`, have the rest. */
function ownNameOf({ name, label = "", namespace }: ToolSpec & { label?: string }): string | undefined {
  const own = label.slice(label.indexOf("/") + 1);
  const hasLostLetters = /[^\0-\x7f]/.test(own) && /^[\0-\x7f]*$/.test(name);
  return hasLostLetters && namespace && label.includes("/") ? own : undefined;
}

/** The facts alone. A catalog may outlive the session that made it, and must hold nothing of it. */
export function specOf(tool: CallableTool): ToolSpec {
  const { name, description, parameters, outputSchema, namespace, annotations, promptGuidelines } = tool;
  return {
    name,
    description,
    parameters,
    outputSchema,
    namespace,
    annotations,
    promptGuidelines,
    ownName: ownNameOf(tool),
    preparesArguments: !!tool.prepareArguments,
    takesExactIntegers: tool.takesExactIntegers,
  };
}

export class CatalogCache {
  readonly #api: ExtensionApi;
  readonly #knowledge: ToolKnowledge;
  #tools: readonly CallableTool[] = [];
  #catalog = new Catalog([]);

  constructor(api: ExtensionApi, knowledge: ToolKnowledge) {
    this.#api = api;
    this.#knowledge = knowledge;
  }

  of(tools: readonly CallableTool[]): Catalog {
    const isSame = (tool: CallableTool, index: number) => tool === this.#tools[index];
    if (tools === this.#tools || (tools.length === this.#tools.length && tools.every(isSame))) return this.#catalog;
    // Pi's callable tools lack the namespace and annotations, and its registered ones lack `prepareArguments`.
    const registered = new Map(this.#api.getAllTools().map((info) => [info.name, info]));
    const specs = tools.map((tool) => {
      const spec = specOf({ ...registered.get(tool.name), ...tool });
      return this.#knowledge.forScripts?.(spec) ?? spec;
    });
    this.#tools = tools;
    this.#catalog = Catalog.of(specs);
    return this.#catalog;
  }
}
