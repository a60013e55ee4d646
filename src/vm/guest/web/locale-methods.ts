// `localeCompare`, `toLocaleString` and their kin. The engine's own ignore their options without a word.
// Each goes to a formatter that the worker keeps, since making one costs a hundred uses.
import { lent } from "../host.ts";
import { install, keys } from "../intrinsics.ts";
import { collate } from "./collation.ts";
import { plain } from "./intl.ts";

type Options = Record<string, unknown> | undefined;

const { stringify } = JSON;

let last = { locales: undefined as unknown, options: {} as NonNullable<Options>, recipe: '["Collator"]' };

/** A sort asks for one collator with a new object each time. To read its fields is ten times quicker than to write them out. */
function collator(locales: unknown, options: NonNullable<Options> = {}): string {
  const known = last.options;
  const isSame =
    locales === last.locales &&
    typeof locales !== "object" &&
    options.numeric === known.numeric &&
    options.sensitivity === known.sensitivity &&
    options.caseFirst === known.caseFirst &&
    options.ignorePunctuation === known.ignorePunctuation &&
    options.collation === known.collation &&
    options.usage === known.usage;
  if (!isSame) last = { locales, options: { ...options }, recipe: stringify(["Collator", locales, options]) };
  return last.recipe;
}

function localeCompare(this: string, other: unknown, locales?: unknown, options?: Options): number {
  return collate(`${this}`, `${other}`, locales || options ? collator(locales, options) : undefined);
}

install(String.prototype, {
  localeCompare,
  toLocaleLowerCase(this: string, locales?: unknown) {
    return lent.changeCase(`${this}`, false, plain(locales));
  },
  toLocaleUpperCase(this: string, locales?: unknown) {
    return lent.changeCase(`${this}`, true, plain(locales));
  },
});

for (const { prototype } of [Number, BigInt]) {
  install(prototype, {
    toLocaleString(this: number | bigint, locales?: unknown, options?: Options) {
      const value = this.valueOf();
      return lent.intlMethod(
        stringify(["NumberFormat", locales, options]),
        "format",
        typeof value === "bigint" ? `${value}` : value,
      );
    },
  });
}

/** A method shows its `defaults` unless the options ask for one of its `fields`. */
function lendDateMethod(method: string, fields: string[], defaults: Options): void {
  const recipe = (locales: unknown, options: Options) => {
    const isChosen = options && fields.some((field) => options[field] !== undefined);
    return stringify(["DateTimeFormat", locales, isChosen ? options : { ...options, ...defaults }]);
  };
  install(Date.prototype, {
    [method](this: Date, locales?: unknown, options?: Options) {
      const time = this.getTime();
      return Number.isNaN(time) ? "Invalid Date" : lent.intlMethod(recipe(locales, options), "format", time);
    },
  });
}

const DATE = { year: "numeric", month: "numeric", day: "numeric" };
const TIME = { hour: "numeric", minute: "numeric", second: "numeric" };
const DATE_FIELDS = [...keys(DATE), "weekday", "dateStyle"];
const TIME_FIELDS = [...keys(TIME), "dayPeriod", "fractionalSecondDigits", "timeStyle"];
lendDateMethod("toLocaleDateString", DATE_FIELDS, DATE);
lendDateMethod("toLocaleTimeString", TIME_FIELDS, TIME);
lendDateMethod("toLocaleString", [...DATE_FIELDS, ...TIME_FIELDS], { ...DATE, ...TIME });

install(Array.prototype, {
  toLocaleString(this: (number | null)[], locales?: string, options?: object) {
    return this.map((item) => item?.toLocaleString(locales, options)).join();
  },
});
