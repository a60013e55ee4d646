// A long list that is sorted by `(a, b) => a.key - b.key` or `a.key.localeCompare(b.key)` is put in order by the worker.
// The interpreter then reads each key once, and does not call the function. The language leaves the number of calls open.
import { lent } from "./host.ts";
import { apply, install, isArray, sourceOf } from "./intrinsics.ts";
import { localeCompare } from "./web/intl.ts";

type Item = Record<string, unknown> | undefined;
type Keys = Float64Array<ArrayBuffer> | string[];

/** Under this length, a look at the function costs more than it could save. */
const MIN_ITEMS = 100;
/** The groups are the parameters, the one on the left, the path to its key, and the method if there is one. */
const BY_KEY =
  /^\((\w+), ?(\w+)\) ?=>\s*(\1|\2)((?:\.\w+|\[\d\])*)(?: ?- ?(?!\3\b)(?:\1|\2)\4|\.(localeCompare)\((?!\3\b)(?:\1|\2)\4\))$/;

const { sort: engineSort, toSpliced } = Array.prototype;

/** `undefined` unless every key is of that type. */
function keysOf(items: Item[], path: string[], type: "string" | "number"): Keys | undefined {
  const [length, depth] = [items.length, path.length];
  const keys: Keys = type === "string" ? [] : new Float64Array(length);
  for (let index = 0; index < length; index++) {
    let key: unknown = items[index];
    for (let step = 0; step < depth; step++) key = (key as Item)?.[path[step] as string];
    if (typeof key !== type) return undefined;
    keys[index] = key as never;
  }
  return keys;
}

/** Returns whether it could. */
function sortByKey(list: Item[], compare: unknown): boolean {
  if (!isArray(list) || list.length < MIN_ITEMS || typeof compare !== "function") return false;
  const [, first, , left, path, method] = BY_KEY.exec(sourceOf(compare)) ?? [];
  if (path === undefined || (method && "".localeCompare !== localeCompare)) return false;
  const items: Item[] = apply(toSpliced, list, []);
  const keys = keysOf(items, path.match(/\w+/g) ?? [], method ? "string" : "number");
  const found = keys && lent.orderOf(isArray(keys) ? keys : keys.buffer, left === first ? 1 : -1);
  if (!found) return false;
  const order = new Uint32Array(found);
  for (let index = 0, { length } = items; index < length; index++) list[index] = items[order[index] as number];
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
