// One catalog for as long as the host's tools stay the same, so that its search index is built once.
import type { CallableTool, ExtensionApi } from "../../../api/extension.ts";
import type { ToolSpec } from "../../../api/tool.ts";
import { Catalog } from "../../../catalog/catalog.ts";
import type { ToolKnowledge } from "./knowledge.ts";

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
    if (tools.length === this.#tools.length && tools.every((tool, index) => tool === this.#tools[index]))
      return this.#catalog;
    // Pi's callable tools lack the namespace and annotations, and its registered ones lack `prepareArguments`.
    const registered = new Map(this.#api.getAllTools().map((info) => [info.name, info]));
    const specs = tools.map((tool) => {
      const spec: ToolSpec = { ...registered.get(tool.name), ...tool, preparesArguments: !!tool.prepareArguments };
      return this.#knowledge.forScripts?.(spec) ?? spec;
    });
    this.#tools = tools;
    this.#catalog = new Catalog(specs);
    return this.#catalog;
  }
}
