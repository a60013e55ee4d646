// `URL` and `URLSearchParams`. The worker's own do all the parsing and escaping.
import { lent } from "../host.ts";
import { defineProperty, install } from "../intrinsics.ts";

type Pair = [name: string, value: string];
type Parts = Record<string, string>;

/** Where a list of parameters lives: on its own, or in a URL's query. */
interface PairStore {
  pairs: Pair[];
}

const stores = new WeakMap<object, PairStore>();
const storeOf = (params: object) => stores.get(params) as PairStore;
const matcher = (name: unknown, value?: unknown) => (pair: Pair) =>
  pair[0] === String(name) && (value === undefined || pair[1] === String(value));

class URLSearchParams {
  constructor(init: unknown = "") {
    const given = typeof init !== "object" || !init ? lent.parseQuery(String(init ?? "")) : init;
    const pairs = Symbol.iterator in given ? [...(given as Pair[])] : Object.entries(given);
    stores.set(this, { pairs: pairs.map(([name, value]) => [String(name), String(value)]) });
  }
  get size() {
    return storeOf(this).pairs.length;
  }
  get(name: unknown) {
    return this.getAll(name)[0] ?? null;
  }
  getAll(name: unknown) {
    return storeOf(this)
      .pairs.filter(matcher(name))
      .map((pair) => pair[1]);
  }
  has(name: unknown, value?: unknown) {
    return storeOf(this).pairs.some(matcher(name, value));
  }
  append(name: unknown, value: unknown) {
    storeOf(this).pairs = storeOf(this).pairs.concat([[String(name), String(value)]]);
  }
  delete(name: unknown, value?: unknown) {
    storeOf(this).pairs = storeOf(this).pairs.filter((pair) => !matcher(name, value)(pair));
  }
  set(name: unknown, value: unknown) {
    const { pairs } = storeOf(this);
    const first = pairs.findIndex(matcher(name));
    const others = pairs.filter((pair) => !matcher(name)(pair));
    storeOf(this).pairs = others.toSpliced(first < 0 ? others.length : first, 0, [String(name), String(value)]);
  }
  sort() {
    storeOf(this).pairs = storeOf(this).pairs.toSorted(([a], [b]) => (a < b ? -1 : a > b ? 1 : 0));
  }
  forEach(visit: (value: string, name: string, params: this) => void) {
    for (const [name, value] of this) visit(value, name, this);
  }
  entries() {
    return storeOf(this)
      .pairs.map((pair): Pair => [...pair])
      .values();
  }
  keys() {
    return storeOf(this)
      .pairs.map((pair) => pair[0])
      .values();
  }
  values() {
    return storeOf(this)
      .pairs.map((pair) => pair[1])
      .values();
  }
  [Symbol.iterator]() {
    return this.entries();
  }
  toString(): string {
    return lent.formatQuery([...this]);
  }
  toJSON() {
    return this.toString();
  }
}

class URL {
  #parts: Parts;
  readonly #params = new URLSearchParams();

  constructor(input: unknown, base?: unknown) {
    this.#parts = lent.parseUrl(String(input), base === undefined ? base : String(base));
    const url = this as unknown as { search: string };
    stores.set(this.#params, {
      get pairs() {
        return lent.parseQuery(url.search);
      },
      set pairs(pairs) {
        url.search = lent.formatQuery(pairs);
      },
    });
  }
  static parse(input: unknown, base?: unknown) {
    try {
      return new URL(input, base);
    } catch {
      return null;
    }
  }
  static canParse(input: unknown, base?: unknown) {
    return URL.parse(input, base) !== null;
  }
  get origin() {
    return this.#parts.origin;
  }
  get searchParams() {
    return this.#params;
  }
  toString() {
    return this.#parts.href;
  }
  toJSON() {
    return this.#parts.href;
  }

  static {
    for (const part of "href protocol username password host hostname port pathname search hash".split(" ")) {
      defineProperty(URL.prototype, part, {
        get(this: URL) {
          return this.#parts[part];
        },
        set(this: URL, value: unknown) {
          this.#parts = lent.changeUrl(this.#parts.href as string, part, String(value));
        },
      });
    }
  }
}

install(globalThis, { URL, URLSearchParams });
