// The pure parts of the web platform, lent to the guest. Only plain data crosses, and nothing here reaches outside.
import { largeIntegersIn, quoteLargeIntegers } from "../../base/json.ts";
import type { Lent } from "../lent.ts";

type Methods = Record<string, (...args: unknown[]) => unknown>;

const MAX_CACHED = 64;
const formatters = new Map<string, object>();
const decoders = new Map<number, TextDecoder>();

function cached<Key, Item>(cache: Map<Key, Item>, key: Key, create: () => Item): Item {
  const known = cache.get(key);
  if (known) return known;
  if (cache.size >= MAX_CACHED) cache.delete(cache.keys().next().value as Key);
  return cache.set(key, create()).get(key) as Item;
}

/** Reads or calls a member of the object's own class, and never one that every function has. */
function invoke(target: object, name: string, args: unknown[]): unknown {
  const member = name in Function.prototype && name !== "toString" ? undefined : (target as Methods)[name];
  const result = typeof member === "function" ? member.apply(target, args) : member;
  return result instanceof Intl.Locale ? String(result) : result;
}

const formatterFor = (recipe: string): object =>
  cached(formatters, recipe, () => {
    const [name, locales, options] = JSON.parse(recipe);
    return Reflect.construct(Reflect.get(Intl, name), [locales ?? undefined, options ?? undefined]) as object;
  });

const bufferOf = (bytes: Uint8Array): ArrayBuffer => new Uint8Array(bytes).buffer;

function partsOf(url: URL): Record<string, string> {
  const { href, origin, protocol, username, password, host, hostname, port, pathname, search, hash } = url;
  return { href, origin, protocol, username, password, host, hostname, port, pathname, search, hash };
}

export const lent: Lent = {
  now: () => performance.now(),
  uuid: () => crypto.randomUUID(),
  quoteLargeIntegers(json) {
    const integers = largeIntegersIn(json);
    return integers.length > 0 ? quoteLargeIntegers(json, integers) : 0;
  },
  firstRoundedInteger: (json) =>
    largeIntegersIn(json).find(({ digits }) => String(Number(digits)) !== digits)?.digits ?? 0,
  atob,
  btoa,
  parseUrl: (input, base) => partsOf(new URL(input, base)),
  changeUrl: (href, part, value) => partsOf(Object.assign(new URL(href), { [part]: value })),
  useQuery(query, method, args) {
    const params = new URLSearchParams(query);
    const result = invoke(params, method, args);
    if (result === undefined) return { result, changed: String(params) };
    return { result: typeof result === "object" && result ? [...(result as [])] : result };
  },
  formatQuery: (pairs) => new URLSearchParams(pairs as [string, string][]).toString(),
  toBytes: (text, encoding) => bufferOf(Buffer.from(text, encoding)),
  fromBytes: (bytes, encoding) => Buffer.from(bytes).toString(encoding),
  encodingOf: (label) => new TextDecoder(label).encoding,
  decode: (id, label, options, bytes, stream) =>
    cached(decoders, id, () => new TextDecoder(label, options)).decode(bytes, { stream }),
  intlFunction: (owner, name, argument) => invoke(owner ? Reflect.get(Intl, owner) : Intl, name, [argument]),
  intlMethod: (recipe, method, first, second) => invoke(formatterFor(recipe), method, [first, second]),
  segments: (recipe, text) =>
    Array.from((formatterFor(recipe) as Intl.Segmenter).segment(text), ({ input: _, ...rest }) => rest),
  compare: (first, second, recipe) =>
    recipe ? (formatterFor(recipe) as Intl.Collator).compare(first, second) : first.localeCompare(second),
  orderOf(texts, direction, recipe) {
    const byText = (a: number, b: number) => direction * lent.compare(texts[a] as string, texts[b] as string, recipe);
    return new Uint32Array([...texts.keys()].sort(byText)).buffer;
  },
  changeCase: (text, toUpper, locales) => text[toUpper ? "toLocaleUpperCase" : "toLocaleLowerCase"](locales as string),
};

/** Drops the only state that a script can leave here: a decoder in mid-stream. */
export const forgetScript = (): void => decoders.clear();
