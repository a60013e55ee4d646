// `Intl` and the locale methods, through the worker's own. The engine's methods ignore their options without a word.
import { lent } from "../host.ts";
import { defineProperty, install } from "../intrinsics.ts";

const { stringify, parse } = JSON;
const plain = (value: unknown): unknown => (value === undefined ? undefined : parse(stringify(value)));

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
    const parts = "baseName calendar caseFirst collation firstDayOfWeek hourCycle language numberingSystem numeric";
    const lists = "getCalendars getCollations getHourCycles getNumberingSystems getTextInfo getTimeZones getWeekInfo";
    for (const name of `${parts} region script ${lists}`.split(" ")) {
      function read(this: Locale) {
        return lent.intlMethod(this.#recipe, name);
      }
      defineProperty(Locale.prototype, name, name.startsWith("get") ? { value: read } : { get: read });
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
for (const [name, methods] of Object.entries(CLASSES)) {
  function Formatter(locales?: unknown, options?: unknown): object {
    const recipe = stringify([name, locales, options]);
    const resolved = lent.intlMethod(recipe, "resolvedOptions") as object;
    const formatter = Object.create(Formatter.prototype);
    install(formatter, { resolvedOptions: () => ({ ...resolved }) });
    for (const method of methods) {
      const call = (first: unknown, second: unknown) =>
        method === "segment"
          ? segmentsOf(recipe, `${first}`)
          : lent.intlMethod(recipe, method, operand(first), operand(second));
      install(formatter, { [method]: call });
    }
    return formatter;
  }
  install(Formatter, functionOf(name, "supportedLocalesOf"));
  install(intl, { [name]: Formatter });
}
install(globalThis, { Intl: intl });

export function localeCompare(this: string, other: unknown, locales?: unknown, options?: unknown): unknown {
  if (!locales && !options) return lent.compare(`${this}`, `${other}`);
  return lent.intlMethod(stringify(["Collator", locales, options]), "compare", `${this}`, `${other}`);
}

install(String.prototype, { localeCompare });

install(Number.prototype, {
  toLocaleString(this: number, locales?: unknown, options?: unknown) {
    return lent.intlMethod(stringify(["NumberFormat", locales, options]), "format", Number(this));
  },
});

function lendMethods(type: { name: string; prototype: object }, methods: string[]): void {
  for (const method of methods) {
    install(type.prototype, {
      [method](this: object, locales?: unknown, options?: unknown) {
        return lent.localeMethod(type.name, operand(this.valueOf()), method, plain(locales), plain(options));
      },
    });
  }
}

lendMethods(Date, ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"]);
lendMethods(BigInt, ["toLocaleString"]);
lendMethods(String, ["toLocaleLowerCase", "toLocaleUpperCase"]);

install(Array.prototype, {
  toLocaleString(this: (number | null)[], locales?: string, options?: object) {
    return this.map((item) => item?.toLocaleString(locales, options)).join();
  },
});
