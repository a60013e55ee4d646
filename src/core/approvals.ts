// A client approves `codemode` as a whole, so each call inside a script is judged here.
import pLimit from "p-limit";
import { escaped } from "../base/terminal.ts";
import { clipMiddle, count } from "../base/text.ts";
import { wildcardPattern } from "../base/wildcard.ts";
import type { Host } from "./host.ts";
import type { ApprovalRequest, ToolCallEvent } from "./pipeline.ts";
import type { HostTool } from "./registry.ts";

const SHOWN_STRING_CHARS = 2000;

export interface ApprovalOptions {
  /** Patterns of tool names that run unasked. `*` is any characters. */
  allow?: readonly string[];
  /** Whether a yes for the session is kept. It is not where one host serves many people. */
  keepsGrants?: boolean;
  /** Where a refusal says to add the pattern. */
  configName?: string;
}

/** The real tool and arguments, for the person who decides. A long string is cut in the open. */
export function describeRequest({ tool, args }: Pick<ApprovalRequest, "tool" | "args">): string {
  const shorten = (_key: string, value: unknown) =>
    typeof value === "string" && value.length > SHOWN_STRING_CHARS
      ? `${clipMiddle(value, SHOWN_STRING_CHARS)} [${count(value.length)} characters in all]`
      : value;
  return escaped(`${tool} ${JSON.stringify(args, shorten)}`);
}

export function requireApprovals(
  host: Host,
  { allow = [], keepsGrants = true, configName = "the config" }: ApprovalOptions = {},
): void {
  // Tool names hold `_` where a server's own name has other punctuation.
  const patterns = allow.map((pattern) => wildcardPattern(pattern.replace(/[^\w*]/g, "_")));
  // By definition rather than by name, so that a grant ends when a server reconnects or changes its tools.
  const granted = new WeakSet<HostTool>();
  const oneAtATime = pLimit(1);

  async function ask({ toolCallId, tool, input, signal, approver }: ToolCallEvent): Promise<string | undefined> {
    if (granted.has(tool)) return undefined;
    if (!approver) {
      return `${tool.name} needs a grant, and there is nobody to ask. The user can add "allow": ["${tool.name}"] to ${configName}, or pass --allow ${tool.name}`;
    }
    signal.throwIfAborted();
    const decision = await approver({ id: toolCallId, tool: tool.name, args: input, signal });
    if (decision === "session" && keepsGrants) granted.add(tool);
    return decision === "once" || decision === "session"
      ? undefined
      : `The user refused ${tool.name}, so it did not run.`;
  }

  host.on("tool_call", async (event) => {
    const { tool } = event;
    const name = tool.name.replace(/\W/g, "_");
    if (tool.isHarmless || granted.has(tool) || patterns.some((pattern) => pattern(name))) return undefined;
    const reason = await (event.approver ? oneAtATime(ask, event) : ask(event));
    return reason === undefined ? undefined : { block: true, reason };
  });
}
