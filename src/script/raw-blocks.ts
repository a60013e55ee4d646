// Raw blocks: `<<'END'` stands for the following lines up to the line `END`, with nothing escaped.
// They are found by tokens alone, as the script around them may be TypeScript, and the text in them anything.
import { Mistake } from "./mistake.ts";
import { blank } from "./source.ts";

export interface RawBlock {
  /** Where the opening marker starts. */
  start: number;
  text: string;
  /** `<<END`, in which a shell would fill in variables. */
  isBare: boolean;
}

interface Marker extends Omit<RawBlock, "text"> {
  tag: string;
  /** `<<-END`, as in a shell. */
  dropsTabs: boolean;
}

const MARKER = /<<(-?)[ \t]*(?:'([^'\n]+)'|"([^"\n]+)"|\\?([A-Za-z_]\w*))/y;
const REGEX = /\/(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\[\n])+\/\w*/y;
const SPACE = /\n|[^\S\n]+|\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/y;
const TEMPLATE_PART = /[`}][^`\\$]*(?:(?:\\[\s\S]|\$(?!\{))[^`\\$]*)*(?:`|\$\{)?/y;
const TOKEN =
  /\.\.\.|\.?[\p{ID_Continue}$]+|"[^"\\\n]*(?:\\[\s\S][^"\\\n]*)*"?|'[^'\\\n]*(?:\\[\s\S][^'\\\n]*)*'?|\+\+|--|<<|[\s\S]/uy;
/** The tokens after which an expression starts. */
const BEFORE_EXPRESSION =
  /^(?:[-+*/%&|^~<>=?:;,([{]|<<|\.\.\.|return|await|yield|throw|case|default|else|do|of|in|typeof|void)$/;
/** These stand before an operand or after one, so they do not change what is expected. */
const EITHER_SIDE = new Set(["!", "++", "--"]);

/** What may follow a closing tag that is not alone on its line. */
const CODE_GOES_ON = "[ \t\r]*(?:[\n)\\]},;.]|$)";

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** The block whose first line is at `from`, and the place after its closing tag. */
function readBlock(
  script: string,
  from: number,
  { start, tag, isBare, dropsTabs }: Marker,
): RawBlock & { end: number } {
  const hasCrlf = script[from - 2] === "\r";
  const word = tag.replace(/\W/g, "\\$&");
  const find = (before: string, after: string) =>
    matchAt(new RegExp(`(?<=\n)${before}${word}(?=${after})`, "g"), script, from);
  const indent = dropsTabs ? "\t*" : "";
  // With no line that is the tag alone, `END);` can mean only one thing.
  const closing = find(indent, `${hasCrlf ? "\r?" : ""}\n|$`) ?? find(indent, CODE_GOES_ON);
  const advice = `End it with a line that is only ${tag}, not indented`;
  if (!closing) throw new Mistake("SyntaxError", `The raw block <<'${tag}' never ends. ${advice}.`, start);
  // A block that was closed sloppily would swallow the code up to the end of the next, and that might well parse.
  const sloppy = find("[ \t]*", CODE_GOES_ON)?.index ?? closing.index;
  if (new RegExp(`[:(,] ?<<-? ?['"]?${word}\\b.*\r?\n`).test(script.slice(sloppy, closing.index))) {
    const cause = `This line does not end the raw block <<'${tag}', which would take in the code after it.`;
    throw new Mistake("SyntaxError", `${cause} ${advice}, or give it another tag.`, sloppy);
  }
  let text = script.slice(from, closing.index);
  if (hasCrlf) text = text.replaceAll("\r\n", "\n");
  if (dropsTabs) text = text.replace(/(?<=^|\n)\t+/g, "");
  return { start, text, isBare, end: closing.index + closing[0].length };
}

/** The script with `""` for each marker and spaces for each block, so that nothing moves. */
export function withoutRawBlocks(script: string): { text: string; blocks: RawBlock[] } {
  const blocks: RawBlock[] = [];
  const opened: Marker[] = [];
  /** For each open brace, whether it is a template literal's. */
  const braces: boolean[] = [];
  let [text, at, expectsExpression] = ["", 0, true];
  const take = (token: string) => {
    text += token;
    at += token.length;
  };

  while (at < script.length) {
    const marker = expectsExpression && matchAt(MARKER, script, at);
    const space = matchAt(SPACE, script, at)?.[0];
    const isTemplate = script[at] === "`" || (script[at] === "}" && braces.pop());
    const regex = expectsExpression && !space && matchAt(REGEX, script, at);
    const token = space ?? (marker || regex || matchAt(isTemplate ? TEMPLATE_PART : TOKEN, script, at))?.[0] ?? "";
    if (marker) {
      const tag = marker[2] ?? marker[3] ?? (marker[4] as string);
      opened.push({ start: at, tag, isBare: !/['"\\]/.test(token), dropsTabs: !!marker[1] });
    } else if (opened.length > 0 && token !== "\n" && token.includes("\n")) {
      throw new Mistake("SyntaxError", "A string or comment cannot run on from a line that opens a raw block.", at);
    }
    take(marker ? '""'.padEnd(token.length) : token);
    for (const each of token === "\n" ? opened.splice(0) : []) {
      const { end, ...block } = readBlock(script, script[at - 1] === "\n" ? at : script.indexOf("\n", at) + 1, each);
      blocks.push(block);
      take(blank(script.slice(at, end)));
    }
    if (space || EITHER_SIDE.has(token)) continue;
    const opensExpansion = !!isTemplate && token.endsWith("${");
    if (opensExpansion || token === "{") braces.push(opensExpansion);
    expectsExpression = opensExpansion || BEFORE_EXPRESSION.test(token);
  }
  if (opened[0]) readBlock(script, script.length, opened[0]);
  return { text, blocks };
}
