// The ways in which a script may spell a tool or a namespace.
import { distance } from "fastest-levenshtein";
import type { Namespace, ToolSpec } from "../api/tool.ts";
import { spelling } from "../base/text.ts";

/** The namespace of the tools that have none. */
export const BUILTIN = "builtin";
const MAX_COMPARED_CHARS = 100;

export const identifierOf = (name: string): string =>
  name.replace(/[^\p{ID_Continue}$]/gu, "_").replace(/^(?![\p{ID_Start}$_])/u, "_");

const withoutMcp = (name: string): string => name.replace(/^mcp[_-]+/, "");

export function namespaceSpellings({ name, aliases = [] }: Namespace): string[] {
  const bare = [withoutMcp(name), ...aliases].map(spelling);
  return [...new Set([spelling(name), ...bare, ...bare.map((each) => `mcp${each}`)])];
}

/** The tool's name within its namespace. */
export function localName({ name, namespace, ownName }: ToolSpec): string {
  if (ownName) return ownName;
  if (namespace && name.startsWith(`${namespace.name}__`)) return name.slice(namespace.name.length + 2);
  return name.replace(/^mcp__.+?__/, "");
}

/** The candidates that a typo could explain, closest first. */
export function closest<Item>(name: string, items: readonly Item[], namesOf: (item: Item) => string[]): Item[] {
  const wanted = spelling(name).slice(0, MAX_COMPARED_CHARS);
  const allowed = wanted.length < 4 ? 1 : wanted.length < 12 ? 2 : 3;
  const scored = items
    .map((item) => ({ item, edits: Math.min(...namesOf(item).map((each) => distance(wanted, spelling(each)))) }))
    .filter(({ edits }) => edits <= allowed);
  const fewest = Math.min(...scored.map(({ edits }) => edits));
  return scored.filter(({ edits }) => edits === fewest).map(({ item }) => item);
}

export const shortNames = (tool: ToolSpec): string[] => [tool.name, withoutMcp(tool.name), localName(tool)];
