// `URL` and `URLSearchParams`. The worker's own do all the parsing and escaping.
import { lent } from "../host.ts";
import { defineProperty, install } from "../intrinsics.ts";

type Parts = Record<string, string>;

/** Where a query lives: on its own, or in a URL. */
const homes = new WeakMap<object, { search: string }>();

function useQuery(params: object, method: string, args: unknown[] = []): unknown {
  const home = homes.get(params) as { search: string };
  const { result, changed } = lent.useQuery(home.search, method, args.map(String));
  if (changed !== undefined) home.search = changed;
  return result;
}

class URLSearchParams {
  constructor(init: unknown = "") {
    const pairs = typeof init === "object" && init && (Symbol.iterator in init ? init : Object.entries(init));
    const search = pairs ? lent.formatQuery(Array.from(pairs as [][], (pair) => pair.map(String))) : `${init ?? ""}`;
    homes.set(this, { search });
  }
  get size() {
    return useQuery(this, "size");
  }
  forEach(visit: (value: string, name: string, params: this) => void) {
    for (const [name, value] of this) visit(value, name, this);
  }
  [Symbol.iterator]() {
    return (useQuery(this, "entries") as [string, string][]).values();
  }
  toJSON() {
    return this.toString();
  }
}

for (const method of "append delete get getAll has set sort toString entries keys values".split(" ")) {
  install(URLSearchParams.prototype, {
    [method](this: object, ...args: unknown[]) {
      const result = useQuery(this, method, /has|delete/.test(method) && args[1] === undefined ? [args[0]] : args);
      return /entries|keys|values/.test(method) ? (result as unknown[]).values() : result;
    },
  });
}

class URL {
  #parts: Parts;
  readonly #params = new URLSearchParams();

  constructor(input: unknown, base?: unknown) {
    this.#parts = lent.parseUrl(String(input), base === undefined ? base : String(base));
    homes.set(this.#params, this as never);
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
