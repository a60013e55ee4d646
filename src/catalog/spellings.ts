// The spellings that reach the tools of one namespace. The table is made only once a name may be meant for it.
import type { ToolSpec } from "../api/tool.ts";
import { spelling } from "../base/text.ts";
import type { ToolGroup } from "./groups.ts";
import { localName, namespaceSpellings } from "./names.ts";

export class Spellings {
  readonly #tools: readonly ToolSpec[];
  readonly #prefixes: string[];
  /** Whether every tool's name starts with the namespace's, and so every spelling with one of the prefixes. */
  readonly #isPrefixed: boolean;
  #table: Map<string, ToolSpec[]> | undefined;

  constructor({ namespace, tools }: ToolGroup) {
    this.#tools = tools;
    this.#prefixes = namespaceSpellings(namespace);
    this.#isPrefixed = tools.every(({ name }) => name.startsWith(namespace.name));
  }

  /** `wanted` has no case or punctuation. */
  find(wanted: string): ToolSpec[] {
    if (this.#isPrefixed && !this.#prefixes.some((prefix) => wanted.startsWith(prefix))) return [];
    this.#table ??= this.#makeTable();
    return this.#table.get(wanted) ?? [];
  }

  #makeTable(): Map<string, ToolSpec[]> {
    const table = new Map<string, ToolSpec[]>();
    for (const tool of this.#tools) {
      const [whole, local] = [spelling(tool.name), spelling(localName(tool))];
      const bare = /^mcp[_-]/.test(tool.name) ? whole.slice(3) : whole;
      for (const key of new Set([whole, bare, ...this.#prefixes.map((prefix) => prefix + local)])) {
        if (!table.get(key)?.push(tool)) table.set(key, [tool]);
      }
    }
    return table;
  }
}
