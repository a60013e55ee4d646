// Fits a script's output to what the model may be shown. Every item keeps a share; with too many, the first and last do.
import { tokensIn } from "../../../base/limits.ts";
import { count, head, plural, tail } from "../../../base/text.ts";

/** An item is cut no shorter than this while items can still be left out instead. */
const MIN_SHARE_CHARS = 80;
const ELISION_CHARS = 26;

export interface Budgeted {
  text: string;
  /** Characters that the layout adds around it. */
  overhead: number;
}

const costOf = ({ text, overhead }: Budgeted, share: number): number =>
  Math.min(text.length, share + ELISION_CHARS) + overhead;
const totalOf = (items: Budgeted[], share: number): number => items.reduce((sum, item) => sum + costOf(item, share), 0);

function elide(text: string, share: number): string {
  if (text.length <= share + ELISION_CHARS) return text;
  const half = share >> 1;
  return `${head(text, half)}…${count(tokensIn(text.length - 2 * half))} tokens truncated…${tail(text, half)}`;
}

/** How many items from each end fit with the least share. The first and the last always do. */
function ends(items: Budgeted[], chars: number): [first: number, last: number] {
  let [first, last, used] = [0, 0, 0];
  while (first + last < items.length) {
    const isFirst = first <= last;
    used += costOf(items[isFirst ? first : items.length - 1 - last] as Budgeted, MIN_SHARE_CHARS);
    if (used > chars && first + last >= 2) break;
    if (isFirst) first++;
    else last++;
  }
  return [first, last];
}

function largestShare(items: Budgeted[], chars: number): number {
  let [low, high] = [0, chars];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (totalOf(items, middle) <= chars) low = middle;
    else high = middle - 1;
  }
  return low;
}

export const fitsIn = (items: Budgeted[], chars: number): boolean => totalOf(items, Infinity) <= chars;

/** The items that are shown, cut to their shares. The one before a gap ends by saying what was left out. */
export function shareOut<Item extends Budgeted>(items: Item[], chars: number): Item[] {
  const [first, last] = ends(items, chars);
  const kept = [...items.slice(0, first), ...items.slice(items.length - last)];
  const share = largestShare(kept, chars);
  const gap = items.length - kept.length;
  return kept.map((item, index) => ({
    ...item,
    text: elide(item.text, share) + (gap > 0 && index === first - 1 ? `\n…${plural(gap, "item")} truncated…` : ""),
  }));
}
