// Every word that the model is sent about codemode: the tool's description, notes on other tools, and a prompt section.
import type { ToolInfo } from "../../../api/extension.ts";
import { asSectionText, noteCharsFor } from "../../../api/sections.ts";
import { isMcpTool, type Namespace, type ToolSpec } from "../../../api/tool.ts";
import { tokensIn } from "../../../base/limits.ts";
import type { Settings } from "../../../base/settings.ts";
import { clip, listSome, oneLine } from "../../../base/text.ts";
import { declare, inlineMember, resultType, summaryOf, withTypes } from "../../../catalog/declarations.ts";
import { groupByNamespace } from "../../../catalog/groups.ts";
import { identifierOf } from "../../../catalog/names.ts";
import { selectCatalog } from "../../../catalog/select.ts";

export const TOOL_NAME = "codemode";
/** The type of the message after a prompt, and the tag around it. */
export const BRIEFING = "codemode-briefing";

const MAX_NAMED_TOOLS = 60;

export function describeCodemode(settings: Settings, hasModels: boolean, hasRead = false): string {
  return `Run JavaScript (an async function body) that calls tools. Only what it returns or prints comes back. No Node, imports or network.
Do the whole job in one script. Rather than look at data first, parse defensively, check before writing, and print samples.
- await tools.NAME(args) gives uncut text${hasRead ? " (read: the whole file, however big)" : ""} unless typed, and rejects on failure. Rate limits are retried for you. MCP results have r.json()${settings.rejectsErrorResults ? " and String(r)" : ", String(r) and r.isError"}.
- For undeclared tools, return await api(toolOrNamespace) or api({query}).
- Write multi-line text and code as raw blocks, never escaped:
const s = <<'END'
any \`text\` \${as} \\is
END
- text(value), image(block), await sleep(ms).${settings.keepsStore ? " keep(key, json) saves big values for load(key) in later scripts." : ""}
- Optional first line: // @options: {"timeout_ms": 60000, "max_output_tokens": 2000}
api("codemode") has the rest${hasModels && settings.hasModels ? '; api("models") covers classifiers and image generation' : ""}.`;
}

/** What a declared tool's description gains, if a script gets something other than its text. */
export function scriptCallNote(tool: ToolSpec): string | undefined {
  const type = isMcpTool(tool) ? "an MCP result" : clip(resultType(tool), 300);
  return type === "string" ? undefined : `In codemode, tools.${identifierOf(tool.name)} gives ${type}.`;
}

export interface SectionInput {
  /** Tools that only scripts reach. */
  listed: ToolInfo[];
  /** Direct tools that `only` mode keeps from the model. They are declared whatever the budget. */
  hidden: ToolInfo[];
  connecting: Namespace[];
  budget: number;
}

function namespaceLines(tools: ToolInfo[], connecting: Namespace[]): string[] {
  const ready = groupByNamespace(tools.filter(({ namespace }) => namespace)).map(({ namespace }) => namespace);
  const waiting = connecting.filter(({ name }) => !ready.some((namespace) => namespace.name === name));
  const all = [...ready, ...waiting].sort((a, b) => (a.name < b.name ? -1 : 1));
  const noteChars = noteCharsFor(all.length);
  return all.map((namespace) => {
    const note = noteChars > 0 && summaryOf(namespace.description, noteChars);
    return `${oneLine(namespace.name)}${waiting.includes(namespace) ? " (connecting; calls wait)" : ""}${note ? `: ${note}` : ""}`;
  });
}

/** The `codemode` prompt section, which is "" when there is nothing to list, and the part of the budget that it spent. */
export function promptSection({ listed, hidden, connecting, budget }: SectionInput): {
  section: string;
  spent: number;
  /** The listed tools that it declares. */
  chosen: Set<ToolSpec>;
} {
  const declarable = listed.filter(({ exposure }) => exposure !== "deferred");
  const members = new Map<ToolSpec, string>([...hidden, ...declarable].map((tool) => [tool, inlineMember(tool)]));
  const groups = groupByNamespace(declarable).map(({ tools }) => tools);
  const costOf = (tool: ToolSpec) => tokensIn(members.get(tool)?.length ?? 0);
  const chosen = selectCatalog(groups, costOf, budget);
  const declared = [...hidden, ...declarable.filter((tool) => chosen.has(tool))];
  const named = declarable.filter((tool) => !chosen.has(tool) && !tool.namespace).map(({ name }) => identifierOf(name));
  const namespaces = namespaceLines(listed, connecting);
  const hasUnlisted = listed.some(({ exposure, namespace }) => exposure === "deferred" && !namespace);
  const parts = [
    declared.length > 0 && withTypes(declare(declared.map((tool) => members.get(tool) ?? ""))),
    named.length > 0 && `More tools: ${listSome(named, MAX_NAMED_TOOLS)}`,
    namespaces.length > 0 && `Namespaces, for api():\n${namespaces.join("\n")}`,
    hasUnlisted && namespaces.length === 0 && "A search finds further tools.",
  ];
  const spent = chosen.values().reduce((sum, tool) => sum + costOf(tool), 0);
  return { section: asSectionText(parts.filter(Boolean).join("\n")), spent, chosen };
}
