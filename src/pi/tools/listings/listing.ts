// What `grep`, `find` and `ls` each say about getting the rows that Pi has cut.
import type { ToolCall } from "../../../extensions/codemode/calls/knowledge.ts";
import type { HelperShell } from "../helper-shell.ts";
import type { Page } from "./page.ts";

export interface Search {
  call: ToolCall;
  listing: Listing;
  /** The file or folder that the call names. */
  root: string;
  /** The script's own, or `Infinity`. */
  limit: number;
}

export interface Listing<Row = unknown> {
  /** Pi's words for no rows. */
  empty: string;
  /** The key of `details` that says that the limit was reached. */
  reached: string;
  /** The arguments that make a call give less. */
  narrow: string;
  /** More rows than fit under Pi's byte cap, and no more, as Pi parses every row that it is asked for. */
  mostRows: number;
  /** Whether the program may give this row in one run and not in the next. */
  isUnsteady?(row: string, search: Search): Promise<boolean>;
  /** Every row, from the program that Pi runs. No hook of the tool has seen them. */
  byShell(search: Search, shell: HelperShell): Promise<Row[]>;
  /** The rows as the tool and its hooks give them from a private copy. */
  asShown(rows: Row[], search: Search): Promise<string[]>;
  /** The rows from narrower calls, for where there is no shell. That takes many, and does not always succeed. */
  byNarrowing?(first: Page, search: Search): Promise<string[]>;
}
