// The `codemode` settings, as Pi's settings file and the standalone config both hold them.
import * as z from "zod/mini";
import { isObject } from "./json.ts";
import { DEFAULT_LIMITS, LIMIT_RANGES, type LimitName, type Limits, STRICT_LIMITS } from "./limits.ts";
import { count, spelling } from "./text.ts";

/** How a host or a profile differs from the rest. They resolve here, once, and nothing else asks which it is. */
const DEFAULT_HABITS = {
  hasModels: true,
  /** Whether the store outlasts a script. */
  keepsStore: true,
  /** Whether output that is cut, and each image, goes to a file. */
  savesFiles: true,
  /** Whether `max_output_tokens` may ask for more than `shownTokens`. */
  raisesBudget: true,
  /** Whether a success has a summary of its calls too. */
  alwaysSummarizes: false,
  /** Whether an MCP result with `isError` rejects. */
  rejectsErrorResults: false,
  refusesLongQueries: false,
  /** How long a search waits for namespaces that it does not name. */
  searchGraceMs: 0,
  /** Whether a result is the output alone, for a terminal or a pipe, with the rest only in its details. */
  isPlain: false,
  /** Whether a server's hints can spare a tool its grant. */
  trustsHints: true,
  /** Whether the tools stay as they were at the start of a prompt until the next one. */
  holdsCatalog: false,
  /** Whether `codemode` is offered only once a server's tool is ready. */
  needsServers: false,
  /** Whether a change to a server's tool list voids all its tools, and not only those that changed. */
  voidsWholeServer: false,
};

type Habits = typeof DEFAULT_HABITS;

/** A host's habits stand above the profile's, and its limits under the profile's and the user's. */
export type HostDefaults = Partial<Habits> & { limits?: Partial<Limits> };

const PROFILES: Record<Settings["profile"], HostDefaults> = {
  default: {},
  strict: {
    hasModels: false,
    keepsStore: false,
    savesFiles: false,
    raisesBudget: false,
    alwaysSummarizes: true,
    rejectsErrorResults: true,
    refusesLongQueries: true,
    trustsHints: false,
    holdsCatalog: true,
    needsServers: true,
    voidsWholeServer: true,
    limits: STRICT_LIMITS,
  },
};

export interface Settings extends Habits {
  mode: "on" | "only";
  /** Tokens that the prompt may spend on declarations. */
  inlineBudget: number;
  /** Tokens that the message after a prompt may spend on the tools that it asks for. */
  briefingBudget: number;
  /** Only to show. */
  profile: "default" | "strict";
  limits: Limits;
}

function limitSchema(name: LimitName) {
  const [min, max] = LIMIT_RANGES[name] ?? [1, Number.MAX_SAFE_INTEGER];
  const rule = LIMIT_RANGES[name]
    ? `must be a whole number from ${count(min)} to ${count(max)}`
    : "must be a whole number above 0";
  return z.optional(z.int(rule).check(z.gte(min, rule), z.lte(max, rule)));
}

/** An object that names its unknown keys, since a misspelt setting would otherwise do nothing in silence. */
function section<Shape extends z.core.$ZodLooseShape>(shape: Shape) {
  const known = Object.keys(shape).join(", ");
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys" ? `has no ${issue.keys.join(" or ")} (it has ${known})` : "must be an object",
  });
}

/** One of these words, in any letter case. */
export function oneOf<const Words extends readonly [string, ...string[]]>(words: Words) {
  const rule = `must be ${words.map((each) => `"${each}"`).join(" or ")}`;
  return z.pipe(z.string(rule).check(z.trim(), z.toLowerCase()), z.enum(words, rule));
}

/** A copy of an object in which a key that differs from a known one only in case and punctuation is that one. */
export function respell(value: unknown, known: readonly string[]): unknown {
  if (!isObject(value)) return value;
  const meant = (key: string) =>
    known.find((each) => spelling(each) === spelling(key) && !Object.hasOwn(value, each)) ?? key;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [meant(key), item]));
}

const limitNames = Object.keys(DEFAULT_LIMITS) as LimitName[];
export const limitsSchema = section(
  Object.fromEntries(limitNames.map((name) => [name, limitSchema(name)])) as Record<
    LimitName,
    ReturnType<typeof limitSchema>
  >,
);

const budgetRule = "must be a number of tokens, 0 or more";
const settingsSchema = section({
  mode: z.optional(oneOf(["on", "only"])),
  inlineBudget: z.optional(z.number(budgetRule).check(z.gte(0, budgetRule))),
  briefingBudget: z.optional(z.number(budgetRule).check(z.gte(0, budgetRule))),
  profile: z.optional(oneOf(["default", "strict"])),
  limits: z.optional(limitsSchema),
});

export interface SettingProblem {
  path: string[];
  rule: string;
}

/** Drops the value that an issue is about, so that its default applies. */
function discard(settings: unknown, issue: z.core.$ZodIssue): void {
  const paths = issue.code === "unrecognized_keys" ? issue.keys.map((key) => [...issue.path, key]) : [issue.path];
  for (const path of paths) {
    const parent = path.slice(0, -1).reduce((object, key) => (object as never)[key], settings);
    if (isObject(parent)) delete parent[path.at(-1) as string];
  }
}

export function readSettings(
  given: unknown,
  host: HostDefaults = {},
): { settings: Settings; problems: SettingProblem[] } {
  const spelt = respell(given ?? {}, Object.keys(settingsSchema.shape));
  const usable = isObject(spelt) ? { ...spelt, limits: respell(spelt.limits, limitNames) } : {};
  const { data, error } = settingsSchema.safeParse(isObject(spelt) ? usable : spelt);
  for (const issue of error?.issues ?? []) discard(usable, issue);
  const {
    mode = "on",
    inlineBudget = 3000,
    briefingBudget = 800,
    profile = "default",
    limits,
  } = data ?? settingsSchema.parse(usable);
  return {
    settings: {
      ...DEFAULT_HABITS,
      ...PROFILES[profile],
      ...host,
      mode,
      inlineBudget,
      briefingBudget,
      profile,
      limits: { ...DEFAULT_LIMITS, ...host.limits, ...PROFILES[profile].limits, ...limits },
    },
    problems: (error?.issues ?? []).map(({ path, message }) => ({
      path: ["codemode", ...path.map(String)],
      rule: message,
    })),
  };
}
