import * as z from "zod/mini";
import { tryParseJson } from "../base/json.ts";
import { MAX_TIMER_MS } from "../base/limits.ts";
import { clip } from "../base/text.ts";

/** The script's text cannot be used at all, so nothing has run. */
export class CodemodeSourceError extends Error {
  override name = "CodemodeSourceError";
}

export interface ScriptOptions {
  maxOutputTokens?: number;
  timeoutMs?: number;
  resume?: boolean;
}

/** Matches the inside of a line comment, and captures what follows the keyword. Codex teaches models `@exec:`. */
export const OPTIONS_COMMENT = /^\s*@(?:options\b:?|exec:)(.*)$/is;
const EXAMPLE = '// @options: {"max_output_tokens": 2000, "timeout_ms": 60000, "resume": false}';

const tokens = "max_output_tokens must be a whole number";
const timeout = `timeout_ms must be a whole number from 1 to ${MAX_TIMER_MS}`;
const optionsSchema = z.strictObject(
  {
    max_output_tokens: z.optional(z.int(tokens).check(z.gte(0, tokens))),
    timeout_ms: z.optional(z.int(timeout).check(z.gte(1, timeout), z.lte(MAX_TIMER_MS, timeout))),
    resume: z.optional(z.boolean("resume must be true or false")),
    // When Codex would report on a script that still runs. Here the result comes when the script ends.
    yield_time_ms: z.optional(z.number("yield_time_ms must be a number")),
  },
  {
    error: (issue) =>
      issue.code === "unrecognized_keys" ? `there is no option ${issue.keys[0]}` : "it must hold one JSON object",
  },
);

export const badOptions = (problem: string): CodemodeSourceError =>
  new CodemodeSourceError(
    `Bad @options line: ${clip(problem, 200)}. Nothing ran. Put one line like this before the code:\n${EXAMPLE}`,
  );

export function parseOptions(json: string): ScriptOptions {
  const { data, error } = optionsSchema.safeParse(tryParseJson(json));
  if (error) throw badOptions(error.issues.map(({ message }) => message).join("; "));
  return { maxOutputTokens: data.max_output_tokens, timeoutMs: data.timeout_ms, resume: data.resume };
}
