// An unchanging set of tools. Its lookup tables are built on first use and last as long as the set does.
import type { ToolSpec } from "../api/tool.ts";
import { listSome, spelling } from "../base/text.ts";
import { groupByNamespace, type ToolGroup } from "./groups.ts";
import { BUILTIN, closest, identifierOf, localName, namespaceSpellings, shortNames } from "./names.ts";
import { SearchIndex } from "./search/index.ts";
import { wordsOf } from "./search/terms.ts";
import { sharedByTools } from "./shared.ts";
import { Spellings } from "./spellings.ts";

/** An error cannot wait for the whole index, so it searches only this many tools. */
const RELATED_TOOLS = 60;
const INDEXED = ["name", "ownName", "description", "parameters", "namespace"] as const;
const indexOf = sharedByTools(INDEXED, (tools) => new SearchIndex(tools));

function relatedTo(name: string, tools: readonly ToolSpec[]): ToolSpec[] {
  const words = wordsOf(name.slice(0, 100));
  const likeliest = tools
    .map((tool) => ({ tool, shared: words.filter((word) => tool.name.toLowerCase().includes(word)).length }))
    .sort((a, b) => b.shared - a.shared)
    .slice(0, RELATED_TOOLS)
    .map(({ tool }) => tool);
  return new SearchIndex(likeliest).search(words.join(" ")).map((id) => likeliest[id] as ToolSpec);
}

export class Catalog {
  /** The process's one catalog of these tools. */
  static readonly of = sharedByTools(
    [...INDEXED, "outputSchema", "annotations", "promptGuidelines", "preparesArguments", "takesExactIntegers"],
    (tools) => new Catalog(tools),
  );

  readonly tools: readonly ToolSpec[];
  readonly #byName: Map<string, ToolSpec>;
  readonly #spellings = new Map<ToolGroup, Spellings>();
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
    const identifier = identifierOf(tool.ownName ? `${tool.namespace?.name}__${tool.ownName}` : tool.name);
    return this.find(identifier) === tool ? identifier : tool.name;
  }

  spelled(name: string): ToolSpec[] {
    const wanted = spelling(name);
    return this.groups.flatMap((group) => {
      const spellings = this.#spellings.get(group) ?? new Spellings(group);
      this.#spellings.set(group, spellings);
      return spellings.find(wanted);
    });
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

  index(): Promise<SearchIndex> {
    this.#index ??= indexOf(this.tools);
    return this.#index.ready();
  }

  async search(query: string, within?: ToolGroup): Promise<ToolSpec[]> {
    const found = (await this.index()).search(query).map((id) => this.tools[id] as ToolSpec);
    const allowed = within && new Set(within.tools);
    return allowed ? found.filter((tool) => allowed.has(tool)) : found;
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
    const related = relatedTo(name, group?.tools ?? this.tools).slice(0, 3);
    const siblings = (group ?? this.group(BUILTIN))?.tools ?? [];
    const known = [...new Set([...related, ...siblings])].map((tool) => this.nameOf(tool));
    const some = known.length > 0 ? ` There are ${listSome(known, 10)}.` : "";
    return `There is no tool tools.${name}.${some} Find tools with await api({ query }).`;
  }
}
