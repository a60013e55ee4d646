// `Intl`, through the worker's own.
import { lent } from "../host.ts";
import { create, defineProperty, install } from "../intrinsics.ts";
import { collate } from "./collation.ts";

const { stringify, parse } = JSON;
export const plain = (value: unknown): unknown => (value === undefined ? undefined : parse(stringify(value)));

/** Dates go as their time and big integers as their digits, both of which formatters take. */
function operand(value: unknown): unknown {
  if (value instanceof Date) return value.getTime();
  if (typeof value === "bigint") return String(value);
  return typeof value === "object" && value ? plain(value instanceof Set ? [...value] : value) : value;
}

const FORMAT = ["format", "formatToParts"];
const RANGES = [...FORMAT, "formatRange", "formatRangeToParts"];
const CLASSES = {
  Collator: ["compare"],
  DateTimeFormat: RANGES,
  DisplayNames: ["of"],
  DurationFormat: FORMAT,
  ListFormat: FORMAT,
  NumberFormat: RANGES,
  PluralRules: ["select", "selectRange"],
  RelativeTimeFormat: FORMAT,
  Segmenter: ["segment"],
};

function segmentsOf(recipe: string, input: string): object {
  const segments = lent
    .segments(recipe, input)
    .map(({ segment, index, ...rest }) => ({ segment, index, input, ...rest }));
  const containing = (at = 0) => (at < input.length ? segments.findLast(({ index }) => index <= at) : undefined);
  install(segments, { containing });
  return segments;
}

class Locale {
  readonly #recipe: string;

  constructor(tag: unknown, options?: unknown) {
    this.#recipe = stringify(["Locale", tag, options]);
    this.toString();
  }
  toString = () => lent.intlMethod(this.#recipe, "toString");
  toJSON = this.toString;
  maximize = () => new Locale(lent.intlMethod(this.#recipe, "maximize"));
  minimize = () => new Locale(lent.intlMethod(this.#recipe, "minimize"));

  static {
    const add = (name: string, source: string, as: "get" | "value") =>
      defineProperty(Locale.prototype, name, {
        [as](this: Locale) {
          return lent.intlMethod(this.#recipe, source);
        },
      });
    const parts = "baseName calendar caseFirst collation firstDayOfWeek hourCycle language numberingSystem numeric";
    for (const name of `${parts} region script`.split(" ")) add(name, name, "get");
    for (const name of "calendars collations hourCycles numberingSystems textInfo timeZones weekInfo".split(" ")) {
      const method = `get${name.charAt(0).toUpperCase()}${name.slice(1)}`;
      add(name, method, "get");
      add(method, method, "value");
    }
  }
}

const functionOf = (owner: string | undefined, name: string) => ({
  [name]: (argument: unknown) => lent.intlFunction(owner, name, plain(argument)),
});

const intl = {};
install(intl, {
  Locale,
  ...functionOf(undefined, "getCanonicalLocales"),
  ...functionOf(undefined, "supportedValuesOf"),
});
const recipes = new WeakMap<object, string>();

function methodFor(recipe: string, method: string): (first: unknown, second: unknown) => unknown {
  if (method === "segment") return (text) => segmentsOf(recipe, `${text}`);
  if (method === "compare") return (first, second) => collate(`${first}`, `${second}`, recipe);
  return (first, second) => lent.intlMethod(recipe, method, operand(first), operand(second));
}

for (const [name, methods] of Object.entries(CLASSES)) {
  function Formatter(locales?: unknown, options?: unknown): object {
    const formatter = create(Formatter.prototype);
    const recipe = stringify([name, locales, options]);
    // Bad options throw here, as they should.
    lent.intlMethod(recipe, "toString");
    recipes.set(formatter, recipe);
    return formatter;
  }
  for (const method of [...methods, "resolvedOptions"]) {
    // Bound, since `list.sort(collator.compare)` is the usual way.
    function get(this: object) {
      return methodFor(recipes.get(this) as string, method);
    }
    defineProperty(Formatter.prototype, method, { get, configurable: true });
  }
  install(Formatter, functionOf(name, "supportedLocalesOf"));
  install(intl, { [name]: Formatter });
}
install(globalThis, { Intl: intl });
