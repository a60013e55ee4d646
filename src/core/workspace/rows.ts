import { type Limits, theLimit } from "../../base/limits.ts";

/** Every row, or the first `limit`, one on each line. */
export async function joinRows(
  rows: AsyncIterable<string>,
  limit: number | undefined,
  limits: Limits,
  signal?: AbortSignal,
): Promise<string> {
  const kept: string[] = [];
  let chars = 0;
  for await (const row of rows) {
    signal?.throwIfAborted();
    chars += row.length + 1;
    if (chars > limits.dataBytes)
      throw new Error(`The rows are over ${theLimit(limits, "dataBytes", "bytes")}. Narrow the pattern or the path.`);
    if (kept.push(row) === limit) break;
  }
  return kept.join("\n");
}
