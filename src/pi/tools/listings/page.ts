// One result of a listing tool, as rows.
import type { CallOutcome } from "../../../api/extension.ts";
import { detailsOf } from "../../../extensions/codemode/calls/knowledge.ts";
import { cutIn, textIn } from "../truncation.ts";
import type { Listing } from "./listing.ts";

/** Where Pi's `grep` cuts a line. */
export const LINE_CHARS = 500;
/** How Pi's `grep` ends a line that it has cut. */
export const CUT_LINE = "... [truncated]";
/** More rows than fit under Pi's byte cap. */
export const NO_LIMIT = 15_000;
const NOTICE = /\n\n\[(\d+ \w+ limit reached|\S+ limit reached|Some lines truncated)[^\n]*\]$/;

export interface Page {
  /** As the hooks left them. */
  rows: string[];
  /** Whether the byte cap left rows out, and the limit that did. */
  isCut: boolean;
  stoppedAt: number | undefined;
  hasCutLines: boolean;
  outcome: CallOutcome;
}

export function pageOf(outcome: CallOutcome, { empty, reached }: Pick<Listing, "empty" | "reached">): Page {
  const details = detailsOf(outcome);
  const cuts = {
    isCut: cutIn(outcome) !== undefined,
    stoppedAt: details[reached] ? Number(details[reached]) : undefined,
    hasCutLines: !!details.linesTruncated,
  };
  const text = Object.values(cuts).some(Boolean) ? textIn(outcome).replace(NOTICE, "") : textIn(outcome);
  return { ...cuts, rows: text === empty || text === "" ? [] : text.split("\n"), outcome };
}

export const lacksRows = ({ isCut, stoppedAt }: Page): boolean => isCut || stoppedAt !== undefined;
