// An unchanging set of tools. Its lookup tables are built on first use and last as long as the set does.
import type { ToolSpec } from "../api/tool.ts";
import { listSome, spelling } from "../base/text.ts";
import { groupByNamespace, type ToolGroup } from "./groups.ts";
import { BUILTIN, closest, identifierOf, localName, namespaceSpellings, shortNames } from "./names.ts";
import { SearchIndex } from "./search/index.ts";

export class Catalog {
  readonly tools: readonly ToolSpec[];
  readonly #byName: Map<string, ToolSpec>;
  #bySpelling: Map<string, Set<ToolSpec>> | undefined;
  #groups: ToolGroup[] | undefined;
  #index: SearchIndex | undefined;

  constructor(tools: readonly ToolSpec[]) {
    this.tools = tools;
    this.#byName = new Map(tools.map((tool) => [tool.name, tool]));
  }

  get groups(): ToolGroup[] {
    this.#groups ??= groupByNamespace(this.tools);
    return this.#groups;
  }

  /** The one tool that `name` can mean. Dots count as punctuation, so `github.getMe` is a name too. */
  find(name: string): ToolSpec | undefined {
    const exact = this.#byName.get(name);
    if (exact) return exact;
    const spelled = this.spelled(name);
    const fitting = spelled.length > 1 ? spelled.filter((tool) => identifierOf(tool.name) === name) : spelled;
    return fitting.length === 1 ? fitting[0] : undefined;
  }

  /** The name that scripts are shown: the identifier, unless that leads to another tool. */
  nameOf(tool: ToolSpec): string {
    const identifier = identifierOf(tool.name);
    return this.find(identifier) === tool ? identifier : tool.name;
  }

  spelled(name: string): ToolSpec[] {
    this.#bySpelling ??= this.#indexSpellings();
    return [...(this.#bySpelling.get(spelling(name)) ?? [])];
  }

  /** The tools that have this name within their namespace. */
  withLocalName(name: string): ToolSpec[] {
    const wanted = spelling(name);
    return this.tools.filter((tool) => spelling(localName(tool)) === wanted);
  }

  group(name: string): ToolGroup | undefined {
    const wanted = spelling(name);
    return (
      this.groups.find(({ namespace }) => namespace.name === name) ??
      this.groups.find(({ namespace }) => namespaceSpellings(namespace).includes(wanted))
    );
  }

  search(query: string, within?: ToolGroup): ToolSpec[] {
    this.#index ??= new SearchIndex(this.tools);
    return this.#index.search(query, within?.tools);
  }

  /** Says that no tool has this name, and which ones may have been meant. */
  explainUnknown(name: string): string {
    const names = (tools: ToolSpec[]) =>
      listSome(
        tools.map((tool) => `tools.${this.nameOf(tool)}`),
        4,
      );
    const spelled = this.spelled(name);
    if (spelled.length > 1) return `tools.${name} fits several tools: ${names(spelled)}. Use the exact name.`;
    if (name === "codemode") return "A script cannot start another script.";
    const close = closest(name, this.tools, shortNames);
    if (close.length > 0) return `There is no tool tools.${name}. Did you mean ${names(close)}?`;
    const group = this.group(name.replace(/(\.|__)(?!.*(\.|__)).*$/, ""));
    const [related, siblings] = [this.search(name, group).slice(0, 3), (group ?? this.group(BUILTIN))?.tools ?? []];
    const known = [...new Set([...related, ...siblings])].map((tool) => this.nameOf(tool));
    const some = known.length > 0 ? ` There are ${listSome(known, 10)}.` : "";
    return `There is no tool tools.${name}.${some} Find tools with await api({ query }).`;
  }

  #indexSpellings(): Map<string, Set<ToolSpec>> {
    const table = new Map<string, Set<ToolSpec>>();
    for (const { namespace, tools } of this.groups) {
      const prefixes = namespaceSpellings(namespace);
      for (const tool of tools) {
        const [whole, local] = [spelling(tool.name), spelling(localName(tool))];
        const bare = /^mcp[_-]/.test(tool.name) ? whole.slice(3) : whole;
        for (const key of [whole, bare, ...prefixes.map((prefix) => prefix + local)]) {
          table.set(key, (table.get(key) ?? new Set()).add(tool));
        }
      }
    }
    return table;
  }
}
