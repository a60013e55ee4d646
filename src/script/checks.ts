// Mistakes that stop a script before its first call. A false refusal is worse than a miss, so each must be certain.
import { explainMisfit, fitKeys } from "../catalog/arguments.ts";
import type { ScriptTools } from "../catalog/script-tools.ts";
import type { Finding } from "./findings.ts";
import { Mistake } from "./mistake.ts";

export type KnownTools = Pick<ScriptTools, "catalog" | "mayArrive" | "refusalOf" | "explainUnknown">;

/** `tools.search` is `searchTools` unless a tool has that name. */
export const SEARCH_ALIAS = "search";

function judge(finding: Finding, known: KnownTools): Mistake | undefined {
  if (!("tool" in finding)) {
    const { name, message, offset, ifTool } = finding;
    return ifTool === undefined || known.catalog.find(ifTool) ? new Mistake(name, message, offset) : undefined;
  }
  const { tool: name, keys, offset } = finding;
  const tool = known.catalog.find(name);
  if (!tool) {
    const mayWork = name === SEARCH_ALIAS || known.mayArrive(name);
    return mayWork ? undefined : new Mistake("ReferenceError", known.explainUnknown(name), offset);
  }
  const fit = keys && fitKeys(tool, keys);
  const isMisfit = fit && fit.refused.length + fit.missing.length > 0;
  const problem = isMisfit ? explainMisfit(tool, fit) : known.refusalOf?.(tool.name);
  return problem ? new Mistake("TypeError", problem, offset) : undefined;
}

export const firstMistake = (findings: Finding[], known: KnownTools): Mistake | undefined =>
  findings
    .values()
    .map((finding) => judge(finding, known))
    .find(Boolean);

/** The tools that are called, and that cannot be checked until their namespace has connected. */
export const arrivingTools = (findings: Finding[], known: KnownTools): string[] =>
  findings
    .flatMap((finding) => ("tool" in finding ? finding.tool : []))
    .filter((name) => !known.catalog.find(name) && known.mayArrive(name));
