import { createRequire } from "node:module";
import { Mistake } from "./mistake.ts";
import { badOptions, OPTIONS_COMMENT } from "./options.ts";
import { parseFunctionBody } from "./parser.ts";
import { withoutRawBlocks } from "./raw-blocks.ts";
import type { ScriptSource } from "./source.ts";
import { Syntax } from "./syntax.ts";
import { syntaxAdvice } from "./syntax-advice.ts";

const TYPE_NAMES = new Set(["string", "number", "boolean", "any", "unknown", "object"]);

interface ParseFailure extends Error {
  pos: number;
}

function parseJavaScript(text: string, codeStart: number): Syntax | ParseFailure {
  let strayOptions = false;
  const onComment = (isBlock: boolean, comment: string, start: number) => {
    strayOptions ||= !isBlock && start >= codeStart && OPTIONS_COMMENT.exec(comment)?.[1]?.trim()[0] === "{";
  };
  let syntax: Syntax;
  try {
    syntax = parseFunctionBody(text, onComment);
  } catch (error) {
    return Object.assign(error as Error, { pos: (error as ParseFailure).pos ?? codeStart });
  }
  if (strayOptions) throw badOptions("it comes after code, where it would be ignored");
  return syntax;
}

/** Blanks the types, which keeps every position. Gives the error if the text is not TypeScript either. */
function stripTypes(text: string): string | { code?: string; message: string } {
  // Node's own stripper, as a package, since Bun has none. Most sessions never load it.
  const { transformSync } = createRequire(import.meta.url)("amaro") as typeof import("amaro");
  try {
    // `return` needs a function around it, and `export` cannot have one.
    const [before, after] = /^export\b/m.test(text) ? ["", ""] : ["async function f() {", "\n}"];
    const stripped = transformSync(before + text + after, { mode: "strip-only" }).code;
    return stripped.slice(before.length, stripped.length - after.length);
  } catch (error) {
    return error as Error;
  }
}

/** `new Set<string>(names)` parses as two comparisons, which could only fail on the unknown name `string`. */
function comparesWithType(syntax: Syntax): boolean {
  return syntax.all("BinaryExpression").some(({ operator, right }) => {
    return (
      operator === "<" &&
      right.type === "Identifier" &&
      TYPE_NAMES.has(right.name) &&
      syntax.isGlobal(right, right.name)
    );
  });
}

/** Parses as JavaScript first, since valid JavaScript such as `a<b>(c)` means something else as TypeScript. */
function parseTyped(text: string, codeStart: number, plain = parseJavaScript(text, codeStart)): Syntax {
  if (plain instanceof Syntax && !comparesWithType(plain)) return plain;
  const stripped = plain instanceof Error && /stack/i.test(plain.message) ? plain : stripTypes(text);
  const typed = typeof stripped === "string" ? parseJavaScript(stripped, codeStart) : undefined;
  if (typed instanceof Syntax) return typed;
  if (plain instanceof Syntax) return plain;

  const { message, pos } = typed ?? plain;
  const unsupported = typeof stripped !== "string" && "code" in stripped && stripped.code === "UnsupportedSyntax";
  const advice = unsupported
    ? `${stripped.message}. Write it as plain JavaScript.`
    : syntaxAdvice(text, codeStart, pos, message);
  throw new Mistake("SyntaxError", `${message.replace(/ \(\d+:\d+\)$/, "")}${advice ? `. ${advice}` : ""}`, pos);
}

/** A script with a raw block is never valid JavaScript, so one that is valid cannot be misread. */
export function parseScript({ text, codeStart }: ScriptSource): Syntax {
  const plain = parseJavaScript(text, codeStart);
  const raw = plain instanceof Error && text.includes("<<") ? withoutRawBlocks(text) : undefined;
  if (!raw?.blocks.length) return parseTyped(text, codeStart, plain);
  return Object.assign(parseTyped(raw.text, codeStart), { rawBlocks: raw.blocks });
}
