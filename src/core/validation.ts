import { Check, Errors } from "typebox/schema";
import { isObject } from "../base/json.ts";
import { withNullableSpeltOut } from "../catalog/values.ts";

/** An unresolved `$ref` shows as `boolean`, and a `format` is only a hint. The tool itself can judge both. */
const LEFT_TO_THE_TOOL = new Set(["boolean", "format"]);

/** What is wrong with the arguments. A schema that cannot be evaluated objects to nothing. */
export function problemsWith(schema: unknown, args: unknown): string[] {
  if (!isObject(args)) return ["the arguments must be an object"];
  try {
    if (!isObject(schema) || Check(schema, args)) return [];
    // An exact integer is raw JSON, which is a number only once it is written and read.
    const [, errors] = Errors(withNullableSpeltOut(schema) as object, JSON.parse(JSON.stringify(args)));
    return errors
      .filter(({ keyword }) => !LEFT_TO_THE_TOOL.has(keyword))
      .map(
        ({ instancePath, message }) => `${instancePath.slice(1).replaceAll("/", ".") || "the arguments"} ${message}`,
      );
  } catch {
    return [];
  }
}
