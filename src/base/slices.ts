import { setImmediate as nextTurn } from "node:timers/promises";

const SLICE_MS = 8;

/** Visits each item, and lets the host's thread go whenever that has taken a while. A short list takes no turn. */
export async function inSlices<Item>(items: Iterable<Item>, visit?: (item: Item) => void): Promise<void> {
  let since = performance.now();
  for (const item of items) {
    visit?.(item);
    if (performance.now() - since < SLICE_MS) continue;
    await nextTurn();
    since = performance.now();
  }
}
