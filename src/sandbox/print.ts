// Values as text: JSON wherever that says it all, and otherwise JSON with the rest written as what it is.
import { format, inspect } from "node:util";
import { isObject } from "../base/json.ts";
import { isTagged, type Printable, TAG, type Tagged } from "../vm/protocol.ts";
import { type Show, withBriefResults } from "./brief-results.ts";

function errorText({ name, message, fields }: Tagged & { [TAG]: "Error" }): string {
  return `${name}: ${message}${Object.keys(fields).length > 0 ? ` ${render(fields)}` : ""}`;
}

function render(tree: unknown): string {
  if (typeof tree === "string") return JSON.stringify(tree);
  if (Array.isArray(tree)) return `[${tree.map(render).join()}]`;
  if (!isObject(tree)) return String(tree);
  if (!isTagged(tree))
    return `{${Object.entries(tree)
      .map(([key, value]) => `${render(key)}:${render(value)}`)
      .join()}}`;
  switch (tree[TAG]) {
    case "Map":
      return `Map(${tree.entries.length}) {${tree.entries.map((entry) => entry.map(render).join(" => ")).join(", ")}}`;
    case "Set":
      return `Set(${tree.items.length}) {${tree.items.map(render).join(", ")}}`;
    case "Error":
      return `[${errorText(tree)}]`;
    case "BigInt":
      return `${tree.text}n`;
    case "Label":
      return tree.text;
  }
}

function textOf(tree: unknown, exotic: boolean): string {
  if (!exotic) return JSON.stringify(tree);
  return isTagged(tree) && tree[TAG] === "Error" ? errorText(tree) : render(tree);
}

/** `show` gets the images of the MCP results in the value. */
export function print({ tree, exotic }: Printable, show?: Show): string {
  if (typeof tree !== "object") return String(tree);
  const text = textOf(tree, exotic);
  return show && text.includes('"content":[{') ? textOf(withBriefResults(tree, show), exotic) : text;
}

/** The line for a `console` call, whose first value is a format. */
export function printLine({ tree, exotic }: Printable, show?: Show): string {
  const printed = (value: unknown) => {
    const text = () => print({ tree: value, exotic }, show);
    return { toString: text, toJSON: () => value, [inspect.custom]: text };
  };
  return format(...(tree as unknown[]).map((value) => (value && typeof value === "object" ? printed(value) : value)));
}

/** The host's own copy of a value. What only the VM can have, such as a function, becomes its printed label. */
export function revive(tree: unknown): unknown {
  if (Array.isArray(tree)) return tree.map(revive);
  if (!isObject(tree)) return tree;
  if (!isTagged(tree)) return Object.fromEntries(Object.entries(tree).map(([key, value]) => [key, revive(value)]));
  switch (tree[TAG]) {
    case "Map":
      return new Map(revive(tree.entries) as [unknown, unknown][]);
    case "Set":
      return new Set(revive(tree.items) as unknown[]);
    case "Error":
      return Object.assign(new Error(tree.message), { name: tree.name }, revive(tree.fields));
    case "BigInt":
      return BigInt(tree.text);
    case "Label":
      return tree.text;
  }
}
