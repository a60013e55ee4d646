import type { CallOutcome } from "../../api/extension.ts";
import { textsOf } from "../../base/content.ts";
import { detailsOf, errorOf } from "../../extensions/codemode/calls/knowledge.ts";

/** Pi's account of a cut. */
export interface Truncation {
  truncated: boolean;
  /** The text from before hooks changed it. It tells whether they did, and is never given to a script. */
  content: string;
  totalBytes: number;
  totalLines: number;
  maxBytes: number;
  outputLines: number;
  outputBytes: number;
  firstLineExceedsLimit: boolean;
}

export function cutIn(outcome: CallOutcome): Truncation | undefined {
  const truncation = detailsOf(outcome).truncation as Truncation | undefined;
  return truncation?.truncated ? truncation : undefined;
}

/** The first block is the tool's own, as Pi's structured value has it. Hooks add theirs after it. */
export function textIn(outcome: CallOutcome): string {
  if (outcome.isError) throw new Error(errorOf(outcome));
  return textsOf(outcome.result.content)[0] ?? "";
}
