// The script's lookups: searchTools, describeTool, describeNamespace and api.
import { setImmediate as nextTurn } from "node:timers/promises";
import type { ToolSpec } from "../api/tool.ts";
import { isObject } from "../base/json.ts";
import { type Limits, theLimit } from "../base/limits.ts";
import { clip, listSome, oneLine, plural } from "../base/text.ts";
import {
  argumentsType,
  bareMember,
  briefMember,
  declare,
  fullMember,
  type Naming,
  plainMember,
  summaryOf,
  withTypes,
} from "./declarations.ts";
import type { ToolGroup } from "./groups.ts";
import { BUILTIN, localName } from "./names.ts";
import { nameRepeatedTypes } from "./repeated-types.ts";
import { clipWords, commentText } from "./schema-type.ts";
import type { ScriptTools } from "./script-tools.ts";

const API_HITS = 6;
const API_DETAILED_HITS = 2;
const LISTING_CHARS = 6000;
/** More tools than this cannot fit, however short their declarations. */
const LISTED_TOOLS = 150;
const INSTRUCTION_CHARS = 1000;
const HIT_ARGUMENT_CHARS = 150;
const MAX_NAMESAKES = 5;
const MAX_NOTES = 20;
/** Lookups run on the host's thread, so a long list of them lets its event loop in between. */
const LOOKUPS_PER_TURN = 8;

export interface LookupOptions {
  limits: Limits;
  /** The type of the results that a tool has given. */
  seenShape?(tool: ToolSpec): string | undefined;
  /** Reference pages that `api(name)` gives. */
  topics?(): Record<string, string>;
  /** How long a search waits for namespaces that it does not name. */
  searchGraceMs?: number;
  refusesLongQueries?: boolean;
}

export interface ToolEntry {
  name: string;
  description: string;
  namespace: string;
}

const comment = (text: string): string => `/* ${commentText(text)} */`;

export class Lookups {
  /** What the model should know about the lookups, whether or not the script prints their results. */
  readonly notes = new Set<string>();
  readonly #scriptTools: ScriptTools;
  readonly #options: LookupOptions;
  #typeNames = new Set<string>();

  constructor(scriptTools: ScriptTools, options: LookupOptions) {
    this.#scriptTools = scriptTools;
    this.#options = options;
  }

  async allTools(signal: AbortSignal): Promise<ToolEntry[]> {
    await this.#scriptTools.waitForSearch("", this.#options.searchGraceMs ?? 0, signal);
    this.#noteUnavailable();
    return this.#scriptTools.catalog.tools.map((tool) => this.#entry(tool));
  }

  /** The fields that a printed entry has in place of its whole description. */
  summary(name: string): { description?: string; namespace?: undefined; args?: string } {
    const tool = this.#scriptTools.catalog.find(name);
    if (!tool) return {};
    return { description: summaryOf(tool.description), args: clip(argumentsType(tool), HIT_ARGUMENT_CHARS) };
  }

  async searchTools([first, second]: unknown[], signal: AbortSignal): Promise<ToolEntry[]> {
    const request = isObject(first) ? first : { ...(isObject(second) ? second : { limit: second }), query: first };
    const hits = await this.#search(request, this.#options.limits.searchResults, signal);
    if (hits.length === 0) this.#note(this.#noMatch(request.query));
    return hits.map((tool) => this.#entry(tool));
  }

  async describeTool([name]: unknown[], signal: AbortSignal): Promise<string | undefined> {
    const wanted = isObject(name) ? name.name : name;
    if (typeof wanted !== "string") throw new TypeError("describeTool takes a tool's name");
    const tools = await this.#named(wanted, signal);
    if (tools.length > 0) return withTypes(declare(tools.map((tool) => fullMember(tool, this.#naming(tool)))));
    this.#scriptTools.throwIfUnavailable(wanted);
    this.#note(this.#scriptTools.explainUnknown(wanted));
    return undefined;
  }

  async describeNamespace([name]: unknown[], signal: AbortSignal): Promise<object | undefined> {
    if (typeof name !== "string") throw new TypeError("describeNamespace takes a namespace's name");
    const group = await this.#scriptTools.group(name, signal);
    if (!group) return void this.#note(this.#noNamespace(name));
    const { name: realName, description, instructions } = group.namespace;
    return {
      name: realName,
      description,
      instructions,
      tools: group.tools.map((tool) => this.#scriptTools.catalog.nameOf(tool)),
    };
  }

  async api(requests: unknown[], signal: AbortSignal): Promise<string> {
    if (requests.length === 0) {
      await this.#scriptTools.waitForAll(signal);
      return comment([this.#namespaces(), ...this.#scriptTools.unavailable.map(oneLine)].join("\n"));
    }
    const { limits } = this.#options;
    const all = requests.flat();
    let text = "";
    for (let at = 0; at < all.length; at += LOOKUPS_PER_TURN) {
      if (at > 0) await nextTurn(undefined, { signal });
      const batch = all.slice(at, at + LOOKUPS_PER_TURN).map((request) => this.#lookUp(request, signal));
      text += (at > 0 ? "\n\n" : "") + (await Promise.all(batch)).join("\n\n");
      if (text.length > limits.dataBytes)
        throw new RangeError(
          `The answer of api is over ${theLimit(limits, "dataBytes", "bytes")}. Ask for less at a time.`,
        );
    }
    return withTypes(text);
  }

  async #lookUp(request: unknown, signal: AbortSignal): Promise<string> {
    if (typeof request === "string") {
      const group = await this.#scriptTools.group(request, signal);
      const tools = await this.#named(request, signal, !group);
      const parts = [
        group && this.#listing(group),
        tools.length > 0 && declare(tools.map((tool) => fullMember(tool, this.#naming(tool)))),
      ].filter(Boolean);
      const topics = this.#options.topics?.() ?? {};
      if (Object.hasOwn(topics, request)) parts.push(topics[request]);
      return parts.length > 0 ? parts.join("\n") : this.#lookUp({ query: request }, signal);
    }
    if (!isObject(request) || (request.query ?? request.namespace) === undefined) {
      throw new TypeError("api takes names of namespaces or tools, or { query, namespace?, limit? }");
    }
    if (request.query === undefined) {
      const group = await this.#scriptTools.group(String(request.namespace), signal);
      return group ? this.#listing(group) : comment(this.#noNamespace(String(request.namespace)));
    }
    const hits = await this.#search(request, API_HITS, signal);
    if (hits.length === 0) return comment(this.#noMatch(request.query));
    const detailed = hits.slice(0, API_DETAILED_HITS).map((tool) => briefMember(tool, this.#naming(tool)));
    const others = hits
      .slice(API_DETAILED_HITS)
      .map((tool) => comment(`${this.#naming(tool).name}: ${summaryOf(tool.description, 80)}`));
    return declare([...detailed, ...others]);
  }

  async #search(request: Record<string, unknown>, defaultLimit: number, signal: AbortSignal): Promise<ToolSpec[]> {
    const { limits, searchGraceMs = 0, refusesLongQueries } = this.#options;
    const { query, namespace } = request;
    const limit = Number(request.limit ?? defaultLimit);
    if (typeof query !== "string")
      throw new TypeError("A search takes a query: searchTools(query, { limit?, namespace? })");
    if (query.length > limits.queryChars) {
      const problem = `A query is over ${theLimit(limits, "queryChars", "characters")}`;
      if (refusesLongQueries) throw new RangeError(problem);
      this.#note(`${problem}, so only its start was searched for.`);
    }
    if (!(limit >= 1)) throw new RangeError("A search's limit must be a number of at least 1");

    const words = query.slice(0, limits.queryChars);
    const group = namespace == null ? undefined : await this.#scriptTools.group(String(namespace), signal);
    if (namespace == null) {
      await this.#scriptTools.waitForSearch(words, searchGraceMs, signal);
      this.#noteUnavailable();
    } else if (!group) {
      this.#note(this.#noNamespace(String(namespace)));
      return [];
    }
    const hits = await this.#scriptTools.catalog.search(words, group);
    if (Math.min(limit, hits.length) > limits.maxSearchResults) {
      this.#note(`A search stopped at ${theLimit(limits, "maxSearchResults", "results")}. ALL_TOOLS has every tool.`);
    }
    return hits.slice(0, Math.min(limit, limits.maxSearchResults));
  }

  /** A lookup, unlike a call, may leave out the server. */
  async #named(name: string, signal: AbortSignal, anyServer = true): Promise<ToolSpec[]> {
    const bare = name.replace(/^tools\./, "");
    await this.#scriptTools.waitFor(bare, signal);
    const { catalog } = this.#scriptTools;
    const tool = catalog.find(bare);
    return tool ? [tool] : anyServer ? catalog.withLocalName(bare).slice(0, MAX_NAMESAKES) : [];
  }

  /** A namespace in as much detail as fits. */
  #listing({ namespace, tools }: ToolGroup): string {
    const { name, description, instructions } = namespace;
    const about = [
      name,
      !instructions?.includes(description?.replace(/…$/, "") ?? "") && description,
      instructions && clipWords(oneLine(instructions), INSTRUCTION_CHARS),
    ];
    const heading = comment(oneLine(about.filter(Boolean).join(": ")));
    for (const render of tools.length > LISTED_TOOLS ? [] : [briefMember, plainMember, bareMember]) {
      const names = new Set(this.#typeNames);
      const listing = nameRepeatedTypes(declare(tools.map((tool) => render(tool, this.#naming(tool)))), names);
      if (listing.length > LISTING_CHARS) continue;
      this.#typeNames = names;
      return `${heading}\n${listing}`;
    }
    const prefix = name === BUILTIN ? "" : `${name}.`;
    return `${heading}\n${comment(`${plural(tools.length, "tool")}. Look one up with api("${prefix}NAME"): ${tools.map(localName).join(", ")}`)}`;
  }

  #naming(tool: ToolSpec): Naming {
    return { name: this.#scriptTools.catalog.nameOf(tool), seen: this.#options.seenShape?.(tool) };
  }

  #entry(tool: ToolSpec): ToolEntry {
    const name = this.#scriptTools.catalog.nameOf(tool);
    return { name, description: tool.description ?? "", namespace: tool.namespace?.name ?? BUILTIN };
  }

  #namespaces(): string {
    const names = this.#scriptTools.catalog.groups.map(({ namespace }) => namespace.name);
    return names.length > 0 ? `Namespaces: ${listSome(names, 100)}.` : "There are no tools.";
  }

  #noMatch(query: unknown): string {
    return `No tool matches ${JSON.stringify(clip(String(query), 60))}. ${this.#namespaces()}`;
  }

  #noNamespace(name: string): string {
    return `There is no namespace ${JSON.stringify(clip(name, 60))}. ${this.#namespaces()}`;
  }

  #note(text: string): void {
    if (this.notes.size < MAX_NOTES) this.notes.add(text);
  }

  #noteUnavailable(): void {
    for (const reason of this.#scriptTools.unavailable) this.#note(`Not searched: ${clip(oneLine(reason), 300)}`);
  }
}
