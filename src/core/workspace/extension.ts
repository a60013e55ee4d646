// File tools for `codemode run`, with the arguments of Pi's. The code behind each loads when it is called.
import { resolve } from "node:path";
import { textBlock } from "../../base/content.ts";
import type { Limits } from "../../base/limits.ts";
import type { ToolKnowledge } from "../../extensions/codemode/calls/knowledge.ts";
import type { Host } from "../host.ts";
import type { HostTool } from "../registry.ts";
import type { GrepArgs } from "./grep.ts";
import type { ReadArgs } from "./read.ts";
import type { WriteArgs } from "./write.ts";

const LISTINGS = { ls: () => import("./ls.ts"), find: () => import("./find.ts"), grep: () => import("./grep.ts") };

const text = { type: "string" };
const flag = { type: "boolean" };
const atLeast = (minimum: number) => ({ type: "integer", minimum });
const parameters = (properties: object, ...required: string[]) => ({ type: "object", properties, required });
const readOnly = { isHarmless: true, annotations: { readOnlyHint: true, openWorldHint: false } };

export function addWorkspaceTools(host: Host, limits: Limits): void {
  host.registerTool<ReadArgs>({
    ...readOnly,
    name: "read",
    description: "Read a file in the current folder: all of it, or `limit` lines from line `offset`.",
    parameters: parameters({ path: text, offset: atLeast(0), limit: atLeast(1) }, "path"),
    outputSchema: {
      anyOf: [text, parameters({ type: { const: "image" }, data: text, mimeType: text }, "type", "data", "mimeType")],
    },
    async execute(_id, args, _signal, _onUpdate, { cwd }) {
      const value = await (await import("./read.ts")).read(args, cwd, limits);
      return { content: [typeof value === "string" ? textBlock(value) : value], structuredContent: value };
    },
  });

  const listing = (name: keyof typeof LISTINGS, description: string, properties: object): HostTool<GrepArgs> => ({
    ...readOnly,
    name,
    description: `${description} Gives a row on each line, or "".`,
    parameters: parameters({ ...properties, path: text, limit: atLeast(1) }, ...(name === "ls" ? [] : ["pattern"])),
    async execute(_id, args, signal, _onUpdate, { cwd }) {
      const rows = await (await LISTINGS[name]()).default(args, { cwd, limits, signal });
      return { content: [textBlock(rows.join("\n"))] };
    },
  });
  host.registerTool(listing("ls", "List a folder. A folder's name ends in /.", {}));
  host.registerTool(listing("find", "Find paths by glob, from `path`. Follows .gitignore.", { pattern: text }));
  host.registerTool(
    listing(
      "grep",
      "Search files with a ripgrep regular expression, as `path:line: text`. Follows .gitignore and skips binary files.",
      {
        pattern: text,
        glob: text,
        ignoreCase: flag,
        literal: flag,
        context: atLeast(0),
      },
    ),
  );
}

/** It asks for no grant: adding it is one. */
export function addWriteTool(host: Host, sessionFile?: string): void {
  host.registerTool<WriteArgs>({
    isHarmless: true,
    annotations: { readOnlyHint: false, openWorldHint: false },
    // Of two writes to one file, the later must win.
    executionMode: "sequential",
    name: "write",
    description: "Create or replace a file in the current folder, with the folders that it needs.",
    parameters: parameters({ path: text, content: text }, "path", "content"),
    async execute(_id, args, _signal, _onUpdate, { cwd }) {
      await (await import("./write.ts")).write(args, cwd, sessionFile);
      return { content: [textBlock(`Successfully wrote to ${args.path}`)] };
    },
  });
}

/** Lets a resumed script be kept from writing what it read earlier over a newer file. */
export const workspaceKnowledge: ToolKnowledge = {
  fileOf(name, { path, content }, cwd) {
    if (typeof path !== "string" || (name !== "read" && name !== "write")) return undefined;
    return { path: resolve(cwd, path), ...(name === "write" && { written: content }) };
  },
};
