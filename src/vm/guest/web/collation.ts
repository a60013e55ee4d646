// Compares texts through the worker, and spares a long sort most of those trips. The sort watches which texts the
// script's comparator collates, has the worker order them at once, and keeps that order only if the comparator agrees
// with every step of it. The language leaves open how often a comparator is called.
import { lent } from "../host.ts";
import { apply, install, isArray } from "../intrinsics.ts";

type Compare = (a: unknown, b: unknown) => number;

interface Collated {
  first: string;
  second: string;
  recipe: string | undefined;
  order: number;
}

/** A shorter list is sorted in a millisecond anyway. */
const MIN_ITEMS = 200;
const { sort: engineSort, toSpliced, includes } = Array.prototype;

/** The first collation since `watch` began. `null` until there is one, and `undefined` when nothing watches. */
let seen: Collated | null | undefined;

export function collate(first: string, second: string, recipe?: string): number {
  const order = recipe ? lent.compare(first, second, recipe) : lent.compare(first, second);
  if (seen === null) seen = { first, second, recipe, order };
  return order;
}

/** What the comparator collates for two items, with `order` 1 if it passed the result on and -1 if it reversed it. */
function watch(compare: Compare, a: unknown, b: unknown): Collated | null {
  seen = null;
  try {
    const result = compare(a, b);
    const collated = seen as Collated | null;
    if (collated) collated.order *= Number(result);
    return collated;
  } finally {
    seen = undefined;
  }
}

function likelyOrder(items: unknown[], compare: Compare): Uint32Array | undefined {
  const { length } = items;
  const probe = watch(compare, items[0], items[length >> 1]);
  const other = probe && watch(compare, items[0], items[length - 1]);
  if (!probe || !other) return undefined;
  // In `b.localeCompare(a)`, the text that stayed the same is the second.
  const isSwapped = probe.first !== other.first;
  const texts: string[] = [];
  let agreement = 0;
  for (let index = 0; index < length; index += 2) {
    const at = index + 1 < length ? index : index - 1;
    const pair = watch(compare, items[at], items[at + 1]);
    if (!pair) return undefined;
    texts[at] = isSwapped ? pair.second : pair.first;
    texts[at + 1] = isSwapped ? pair.first : pair.second;
    agreement += pair.order;
  }
  return new Uint32Array(lent.orderOf(texts, agreement < 0 === isSwapped ? 1 : -1, probe.recipe));
}

/** Returns whether it could. */
function sortAtOnce(list: unknown[], compare: Compare): boolean {
  const items: unknown[] = apply(toSpliced, list, []);
  const order = apply(includes, items, [undefined]) ? undefined : likelyOrder(items, compare);
  if (!order) return false;
  for (let index = 1; index < items.length; index++) {
    const earlier = order[index - 1] as number;
    const later = order[index] as number;
    const step = compare(items[earlier], items[later]);
    // Equal items keep their order.
    if (!(step < 0 || (step === 0 && earlier < later))) return false;
  }
  for (let index = 0; index < items.length; index++) list[index] = items[order[index] as number];
  return true;
}

function sort(this: unknown[], compare?: Compare): unknown[] {
  const isLong = typeof compare === "function" && isArray(this) && this.length >= MIN_ITEMS;
  return isLong && sortAtOnce(this, compare) ? this : apply(engineSort, this, [compare]);
}

install(Array.prototype, {
  sort,
  toSorted(this: unknown[], compare?: Compare) {
    return apply(sort, apply(toSpliced, this, []), [compare]);
  },
});
