// The text of the /codemode command.
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import type { Settings } from "../../base/settings.ts";
import { inert } from "../../base/terminal.ts";
import { clip, compact, count, oneLine, plural } from "../../base/text.ts";
import type { CodemodeDetails } from "../../extensions/codemode/details.ts";
import { TOOL_NAME } from "../../extensions/codemode/prompt/texts.ts";
import { totalCalls } from "./calls.ts";

const MAX_LISTED_KEYS = 20;

export function statusReport(
  branch: SessionEntry[],
  settings: Settings,
  declaredTokens: number,
  store: [key: string, chars: number][],
): string {
  const results = branch.flatMap((entry) =>
    entry.type === "message" && entry.message.role === "toolResult" && entry.message.toolName === TOOL_NAME
      ? [entry.message]
      : [],
  );
  const total = (amountOf: (details: Partial<CodemodeDetails>) => number | undefined) =>
    results.reduce((sum, { details }) => sum + (amountOf((details ?? {}) as Partial<CodemodeDetails>) ?? 0), 0);
  const stored = store.reduce((sum, [key, chars]) => sum + key.length + chars, 0);
  const largest = store.toSorted((a, b) => b[1] - a[1]).slice(0, MAX_LISTED_KEYS);
  return [
    `Scripts: ${count(results.length)} (${count(results.filter(({ isError }) => isError).length)} failed), with ${plural(total(totalCalls), "call")}`,
    `Tokens: ${compact(total(({ tokens }) => tokens?.returned))} from tools, ${compact(total(({ tokens }) => tokens?.shown))} to the model`,
    `Mode: ${settings.mode}, ${settings.profile} profile`,
    `Inline budget: ${count(declaredTokens)} of ${count(settings.inlineBudget)} tokens`,
    `Store: ${plural(store.length, "key")}, ${count(stored)} of ${count(settings.limits.storeTotalChars)} characters`,
    ...largest.map(([key, chars]) => `  ${clip(oneLine(inert(key)), 60)}: ${count(chars)}`),
    ...(store.length > largest.length ? [`  and ${count(store.length - largest.length)} more`] : []),
  ].join("\n");
}
