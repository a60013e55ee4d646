// Which of a server's tools its entry offers, and how.
import type { Exposure } from "../../api/extension.ts";
import { wildcardPattern } from "../../base/wildcard.ts";
import { safeName } from "./names.ts";
import type { ServerConfig } from "./server-config.ts";

/** People also name a tool as the model sees it: behind its server, with its arguments, or with `_` for punctuation. */
export function barring(server: string, patterns: readonly string[] = []): (name: string) => boolean {
  const bare = patterns.map((pattern) => {
    const [, owner = "", tool = ""] = /^(?:mcp__)?(.+?)(?:__|[./:])(.+)$/.exec(pattern) ?? [];
    return (safeName(owner) === safeName(server) ? tool : pattern).replace(/\(.*/s, "");
  });
  const tests = [...new Set([...patterns, ...bare])].map(wildcardPattern);
  return (name) => tests.some((fits) => fits(name) || fits(name.replace(/[^\w-]/g, "_")));
}

export function exposuresOf(config: ServerConfig): (name: string) => Exposure {
  const { exposure = "codemode", toolExposure = {}, includeTools = ["*"], excludeTools } = config;
  const rules = Object.entries(toolExposure).map(([key, chosen]) => ({ key, fits: wildcardPattern(key), chosen }));
  const [included, isExcluded] = [includeTools.map(wildcardPattern), barring(config.name, excludeTools)];
  return (name) => {
    if (isExcluded(name) || !included.some((fits) => fits(name))) return "hidden";
    const { chosen = exposure } = rules.find(({ key }) => key === name) ?? rules.find(({ fits }) => fits(name)) ?? {};
    return chosen === "codemode" ? "deferred" : chosen;
  };
}
