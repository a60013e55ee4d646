import type { CallOutcome } from "../../api/extension.ts";
import { detailsOf } from "../../extensions/codemode/calls/knowledge.ts";

/** Pi's account of a cut. Its `content` is left out on purpose: that is the text from before hooks changed it. */
export interface Truncation {
  truncated: boolean;
  totalBytes: number;
  outputLines: number;
  outputBytes: number;
  firstLineExceedsLimit: boolean;
}

export function cutIn(outcome: CallOutcome): Truncation | undefined {
  const truncation = detailsOf(outcome).truncation as Truncation | undefined;
  return truncation?.truncated ? truncation : undefined;
}
