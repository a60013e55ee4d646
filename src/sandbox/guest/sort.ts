// A long list that is sorted by `(a, b) => a.key - b.key` is put in order by the worker. The interpreter then reads each
// key once, where it would call the function about 17 times an item. The language leaves the number of calls open.
import { lent } from "./host.ts";
import { apply, install, isArray, sourceOf } from "./intrinsics.ts";

type Item = Record<string, unknown> | undefined;

/** Under this length, a look at the function costs more than it could save. */
const MIN_ITEMS = 100;
const DIFFERENCE = /^\((\w+), ?(\w+)\) ?=>\s*(\1|\2)((?:\.\w+|\[\d\])*) ?- ?(?!\3\b)(?:\1|\2)\4$/;

const { sort: engineSort, toSpliced } = Array.prototype;

/** Whether it could: the function must have that form, and every key must be a number. */
function sortByKey(list: Item[], compare: unknown): boolean {
  if (!isArray(list) || list.length < MIN_ITEMS || typeof compare !== "function") return false;
  const [, first, , minuend, path] = DIFFERENCE.exec(sourceOf(compare)) ?? [];
  if (path === undefined) return false;
  const steps = path.match(/\w+/g) ?? [];
  const items: Item[] = apply(toSpliced, list, []);
  const [length, depth] = [items.length, steps.length];
  const keys = new Float64Array(length);
  for (let index = 0; index < length; index++) {
    let key: unknown = items[index];
    for (let step = 0; step < depth; step++) key = (key as Item)?.[steps[step] as string];
    if (typeof key !== "number") return false;
    keys[index] = key;
  }
  const found = lent.orderOf(keys.buffer, minuend === first ? 1 : -1);
  if (!found) return false;
  const order = new Uint32Array(found);
  for (let index = 0; index < length; index++) list[index] = items[order[index] as number];
  return true;
}

function sort(this: Item[], compare: unknown): Item[] {
  return sortByKey(this, compare) ? this : apply(engineSort, this, [compare]);
}

install(Array.prototype, {
  sort,
  toSorted(this: Item[], compare: unknown) {
    return apply(sort, apply(toSpliced, this, []), [compare]);
  },
});
