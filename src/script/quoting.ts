// Valid JavaScript that would quietly mangle the text in it. It stops a script wherever it stands.
import type { AnyNode } from "acorn";
import type { MistakeInfo } from "./mistake.ts";
import { sentToTools } from "./origins.ts";
import { rootOf, type Syntax } from "./syntax.ts";
import { RAW_ADVICE } from "./unavailable.ts";

const NUMERIC_OPERATOR = /^(?:[-/%|&^]|\*\*?|<<|>>>?)$/;
/** Markdown's `&&` between two words. Code that joins two templates does not pad both, and leave its operator bare. */
const INLINE_CODE = /^\s`[^\s`]+`[\s.,]$/;

const mistake = (message: string, offset: number): MistakeInfo => ({ name: "SyntaxError", message, offset });

const firstOperand = (node: AnyNode): AnyNode => (node.type === "BinaryExpression" ? firstOperand(node.left) : node);

/** Where a backtick that was meant as text closed a template literal, and another opened the next. */
function strayBacktick(syntax: Syntax): number | undefined {
  const templates = syntax.all("TemplateLiteral");
  if (templates.length < 2) return undefined;
  const tagged = syntax.all("TaggedTemplateExpression");
  const starts = new Set([...templates, ...tagged].map(({ start }) => start));
  const ends = new Set(templates.map(({ end }) => end));
  // A path such as `/tmp/` leaves a name between two operators.
  const isClosed = (left: AnyNode): boolean =>
    ends.has(left.end) || (left.type === "BinaryExpression" && left.operator === "/" && isClosed(left.left));
  const operation = [...syntax.all("BinaryExpression"), ...syntax.all("LogicalExpression")].find(
    ({ left, operator, right }) =>
      isClosed(left) &&
      starts.has(right.start) &&
      ((NUMERIC_OPERATOR.test(operator) && firstOperand(right).type.includes("Template")) ||
        INLINE_CODE.test(syntax.text.slice(left.end - 2, right.start + 2))),
  );
  return (
    operation?.left.end ?? tagged.map(({ tag }) => rootOf(tag)).find(({ type }) => type === "TemplateLiteral")?.end
  );
}

/** The group is an escape that was meant for a pattern, a path or a shell. The others are passed over. */
const ESCAPE =
  /\$\\?\{[^\\}]*\\\}|\$\\\{|<\\\/|(\\b(?=[\w(]\w|$)|(?<=^|\w\w)\\b|\\[1-7](?!\d)|\\[^bfnrtvxu0-7\\'"`$\r\n\u2028\u2029])|\\[^$]/gu;

function lostEscapeIn(node: AnyNode, { text }: Syntax): { written: string; offset: number } | undefined {
  const parts = node.type === "TemplateLiteral" ? node.quasis : [node];
  for (const { start, end } of parts) {
    const raw = text.slice(start, end);
    const match = raw.includes("\\") && raw.matchAll(ESCAPE).find(([, lost]) => lost);
    if (match) return { written: match[0].slice(0, 2), offset: start + match.index };
  }
  return undefined;
}

function lostEscape(syntax: Syntax): MistakeInfo | undefined {
  if (!syntax.text.includes("\\")) return undefined;
  const tagged = new Set(syntax.all("TaggedTemplateExpression").map(({ quasi }) => quasi));
  const texts = [
    ...syntax.all("Literal").filter(({ value }) => typeof value === "string"),
    ...syntax.all("TemplateLiteral").filter((template) => !tagged.has(template)),
  ];
  let sent: Set<AnyNode> | undefined;
  for (const node of texts) {
    const lost = lostEscapeIn(node, syntax);
    if (!lost) continue;
    sent ??= sentToTools(syntax);
    if (!sent.has(node)) continue;
    const cause = `${lost.written} would reach the tool without its backslash: write \\${lost.written}.`;
    return mistake(`${cause} ${RAW_ADVICE}`, lost.offset);
  }
  return undefined;
}

function unfilledVariable(syntax: Syntax): MistakeInfo | undefined {
  const bare = syntax.rawBlocks.filter(({ isBare }) => isBare);
  const own = new Set(bare.length > 0 ? syntax.declaredNames : []);
  for (const { text, start } of bare) {
    const name = text.matchAll(/\$\{([\w$]+)/g).find(([, name = ""]) => own.has(name))?.[1];
    const advice = `A raw block does not fill in \${${name}}. Use replace() on it, or quote its tag to keep that as text.`;
    if (name) return mistake(advice, start);
  }
  return undefined;
}

export function quotingMistake(syntax: Syntax): MistakeInfo | undefined {
  const offset = strayBacktick(syntax);
  if (offset === undefined) return lostEscape(syntax) ?? unfilledVariable(syntax);
  const cause =
    "A backtick ends the template literal here, so the text after it would be read as code: write it as \\`.";
  return mistake(`${cause} ${RAW_ADVICE}`, offset - 1);
}
