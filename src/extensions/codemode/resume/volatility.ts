// Whether a script's arguments may differ from one run to the next though its tools answer the same.
import { parseScript } from "../../../script/parse.ts";
import type { ScriptSource } from "../../../script/source.ts";

/** A date that is made from data does not read the clock. A model's answer is a matter of chance. */
const CLOCK_OR_CHANCE =
  /\bDate\b(?!\s*\(\s*[^\s)]|\.(parse|UTC)\b)|\.format(ToParts)?\(\s*\)|[rR]andom|\bperformance[.[]|\bmodels\./;
/** A longer script would hold the thread, and is judged by its text. */
const MAX_PARSED_CHARS = 24_000;

/** For a script that is known to parse. What its strings say, such as the code of a file, does not count. */
export function readsClockOrChance(source: ScriptSource): boolean {
  if (!CLOCK_OR_CHANCE.test(source.text)) return false;
  if (source.text.length > MAX_PARSED_CHARS) return true;
  const syntax = parseScript(source);
  const keys = new Set<unknown>(syntax.all("MemberExpression").map(({ property }) => property));
  const code = syntax.text.split("");
  for (const node of [...syntax.all("Literal"), ...syntax.all("TemplateElement")])
    if (!keys.has(node)) code.fill("_", node.start, node.end);
  return CLOCK_OR_CHANCE.test(code.join(""));
}
