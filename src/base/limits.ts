// Every limit of the product. Each can be set under `codemode.limits`; docs/settings.md says what each one bounds.
import { count } from "./text.ts";

const KIB = 1024;
const MIB = 1024 * KIB;

/** The longest delay that Node's timers accept. */
export const MAX_TIMER_MS = 2 ** 31 - 1;
export const CHARS_PER_TOKEN = 4;

export const DEFAULT_LIMITS = {
  sourceBytes: MIB,
  heapBytes: 256 * MIB,
  calls: 100_000,
  concurrency: 32,
  modelConcurrency: 4,
  timeoutMs: 300_000,
  maxTimeoutMs: MAX_TIMER_MS,
  pendingWaitMs: 60_000,
  rateLimitWaitMs: 60_000,
  shownTokens: 10_000,
  maxShownTokens: 50_000,
  shownBytes: Infinity,
  errorChars: 4000,
  outputChars: 16 * MIB,
  outputItems: 100_000,
  imageBytes: Infinity,
  nesting: 1000,
  dataBytes: 16 * MIB,
  resumeBytes: 64 * MIB,
  storeValueChars: 256 * KIB,
  storeTotalChars: MIB,
  keptBytes: 64 * MIB,
  undoBytes: 256 * MIB,
  searchResults: 8,
  maxSearchResults: 50,
  queryChars: 1000,
};

export type Limits = typeof DEFAULT_LIMITS;
export type LimitName = keyof Limits;

export const STRICT_LIMITS: Partial<Limits> = {
  sourceBytes: 64 * KIB,
  calls: 64,
  concurrency: 1,
  timeoutMs: 300_000,
  maxTimeoutMs: 300_000,
  shownTokens: 5000,
  shownBytes: 20 * KIB,
  imageBytes: 4 * MIB,
  searchResults: 10,
};

/** The bounds within which the engine and the threads' stacks can honour a setting. */
export const LIMIT_RANGES: Partial<Record<LimitName, readonly [min: number, max: number]>> = {
  heapBytes: [16 * MIB, 2000 * MIB],
  nesting: [1, 1500],
  timeoutMs: [1, MAX_TIMER_MS],
  maxTimeoutMs: [1, MAX_TIMER_MS],
  pendingWaitMs: [1, MAX_TIMER_MS],
};

/** How errors name a limit: "the limit of 64 calls (codemode.limits.calls)". */
export function theLimit<Name extends LimitName>(limits: Pick<Limits, Name>, name: Name, unit: string): string {
  return `the limit of ${count(limits[name])} ${unit} (codemode.limits.${name})`;
}

export const tokensIn = (chars: number): number => Math.ceil(chars / CHARS_PER_TOKEN);
