// What the words of an error tell, for tools that have no other way to say it.

/** Matches any of the phrases, but not as part of a longer word or of a file's name. */
const anyOf = (...phrases: RegExp[]): RegExp =>
  new RegExp(String.raw`(?<![\w/\\.-])(${phrases.map(({ source }) => source).join("|")})(?![\w/\\-]|\.\w)`, "i");

const LOST = anyOf(
  /\w*time[d-]? ?outs?(_?error|_?exception)?|deadline[ _]exceeded|(did not|failed to) (respond|answer)|no (response|answer)/,
  /abort(ed|_?err(or)?)?|cancell?ed|interrupted|terminated|killed|crashed|(server|process) (\w+ )?(exited|died)/,
  /E(TIMEDOUT|CONNRESET|CONNABORTED|PIPE)|socket hang up|broken pipe|fetch failed|network ?error|bad gateway/,
  /disconnected|(connection|transport|socket|stream|side) ?(was )?(closed|lost|reset|dropped|ended)(error)?|lost (the )?connection/,
);
const RATE_LIMIT = anyOf(
  /rate[ _-]?limit(ed|[ _-]?(exceeded|reached|error)| (was|has been|hit))|(exceeded|hit) (\w+ ){0,3}rate limit/,
  /too many requests|throttl(ed|ing)(exception)?|(^|(status|code|error|HTTP)\W{0,3})429/,
);
const PARTLY_DONE = anyOf(
  /partial(ly)?|partly|succeeded|successfully|\d+ (out )?of \d+(?! (req|call|token|point))/,
  /(?<!(not|never|nothing|no \w+|be|n't)( \w+){0,2} )(charged|captured|paid|created|inserted|sent|posted|saved|applied|started|queued|accepted|submitted|written|updated|deleted|committed)(?! too many)/,
);

const UNITS = [
  [/^(ms|milli)/i, 1],
  [/^m/i, 60_000],
  [/^h/i, 3_600_000],
] as const;
const AMOUNT = /(\d+(?:\.\d+)?) ?(ms|milliseconds?|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?)(?![a-z])/gi;
const IN_WORDS = new RegExp(
  String.raw`\b(?:retry(?:[-_]?(?:after|delay))?|try again|wait|resets?|available in)\b[a-z :="']{0,24}?((?: ?${AMOUNT.source})+)`,
  "i",
);
const AS_FIELD = /\bretry[-_ ]?after[-_ ]?(ms|s|sec|seconds)?["']?\s*[:=]?\s*["']?(\d+(?:\.\d+)?)(?![\d:/-])/i;

const toMs = (amount = "", unit = ""): number =>
  Number(amount) * (UNITS.find(([name]) => name.test(unit))?.[1] ?? 1000);

/** Whatever did the work was lost, and may have finished it. */
export const tellsOfLoss = (error: string): boolean => LOST.test(error);

export const tellsOfRateLimit = (error: string): boolean => RATE_LIMIT.test(error);

/** Sending such a call again could repeat what it did. */
export const tellsOfWork = (error: string): boolean => PARTLY_DONE.test(error) || LOST.test(error);

export function statedDelayIn(error: string): number | undefined {
  const amounts = IN_WORDS.exec(error)?.[1]?.matchAll(AMOUNT);
  if (amounts) return amounts.reduce((sum, [, amount, unit]) => sum + toMs(amount, unit), 0);
  const [, unit, amount] = AS_FIELD.exec(error) ?? [];
  return amount === undefined ? undefined : toMs(amount, unit);
}
