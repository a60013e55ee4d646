import { type Limits, theLimit } from "../../base/limits.ts";

export interface Listing {
  cwd: string;
  limits: Limits;
  signal: AbortSignal | undefined;
}

/** Gives a function to pass each row through, which throws once they are more than a script may be given. */
export function rowMeter(limits: Limits): (row: string) => string {
  let chars = 0;
  return (row) => {
    chars += row.length + 1;
    if (chars <= limits.dataBytes) return row;
    throw new Error(`The rows are over ${theLimit(limits, "dataBytes", "bytes")}. Narrow the pattern or the path.`);
  };
}
