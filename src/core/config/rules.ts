// What a client's settings say about a server's tools. Behind the gateway the client no longer sees those calls,
// so its rules are applied here.

import { messageOf } from "../../base/text.ts";
import { safeName } from "../mcp/names.ts";
import type { ServerConfig } from "../mcp/server-config.ts";
import type { Client } from "./clients/client.ts";
import { readDocument } from "./document.ts";
import type { Env } from "./variables.ts";

export interface Rule {
  /** `guard` is a check that only the client can make, such as a hook. `replace` is another server of that name. */
  verdict: "allow" | "ask" | "deny" | "guard" | "replace";
  /** The server's own name for a tool, where `*` is any characters. */
  tools: string;
}

export const everyTool = (verdict: Rule["verdict"], applies: boolean): Rule[] =>
  applies ? [{ verdict, tools: "*" }] : [];

export const turnsOff = ({ verdict, tools }: Rule): boolean =>
  verdict === "replace" || (verdict === "deny" && tools === "*");

/** A server's or a tool's name as clients write it in rules. */
export const ruleName = (name: string): string => name.replace(/[^\w-]/g, "_");

/** The rules that a pattern on whole names, such as `mcp__git*__delete_*`, makes for the tools behind `prefix`. */
export function rulesBehind(prefix: string, pattern: string, verdict: Rule["verdict"]): Rule[] {
  let rests = new Set([pattern.replace(/\*+/g, "*")]);
  for (const char of prefix) {
    const step = (rest: string): string[] =>
      rest[0] === "*" ? [rest, ...step(rest.slice(1))] : rest[0] === char || rest[0] === "?" ? [rest.slice(1)] : [];
    rests = new Set([...rests].flatMap(step));
  }
  // Our patterns have no mark for one character, so a restriction grows and a grant is dropped.
  return [...rests]
    .filter((rest) => rest && !(verdict === "allow" && rest.includes("?")))
    .map((rest) => ({ verdict, tools: rest.replaceAll("?", "*") }));
}

/** The rules of a client's files in a workspace. As in the client, a broken file is reported and passed over. */
export function rulesAround(client: Client, env: Env, workspace: string, read = readDocument) {
  const { own = [], others = [] } = client.ruleFiles?.(env, workspace) ?? {};
  const userFiles = client.userFiles(env);
  const paths = [...new Set([...userFiles, ...own, ...others])];
  const problems: string[] = [];
  const documents = (client.rules ? paths : []).flatMap((path) => {
    try {
      return read(path) ?? [];
    } catch (error) {
      problems.push(`${messageOf(error)} Its rules are not applied.`);
      return [];
    }
  });
  const counts = ({ verdict }: Rule, file: string) =>
    verdict === "allow" ? own.includes(file) : verdict !== "replace" || !userFiles.includes(file);
  const rulesFor = (server: string) =>
    documents.flatMap((document) =>
      (client.rules?.(document, server, workspace) ?? [])
        .filter((rule) => counts(rule, document.file))
        .map((rule) => ({ ...rule, file: document.file })),
    );
  return { paths, problems, rulesFor };
}

/** The server under these rules, and the patterns for `allow` that they give. */
export function applyRules(server: ServerConfig, rules: Rule[]): { server: ServerConfig; allow: string[] } {
  const toolsWith = (...verdicts: Rule["verdict"][]) => [
    ...new Set(rules.filter(({ verdict }) => verdicts.includes(verdict)).map(({ tools }) => tools)),
  ];
  const askTools = toolsWith("ask", "guard");
  const isAsked = (tools: string) => askTools.some((asked) => asked === tools || `${asked}${tools}`.includes("*"));
  return {
    server: { ...server, excludeTools: toolsWith("deny"), askTools },
    allow: toolsWith("allow")
      .filter((tools) => !isAsked(tools))
      .map((tools) => `mcp__${safeName(server.name)}__${tools}`),
  };
}
