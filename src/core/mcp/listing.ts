// What a server offers, tidied, and how one such list stands to the next.
import { isDeepStrictEqual } from "node:util";
import * as z from "zod/mini";
import { isObject, type JsonObject } from "../../base/json.ts";

const lenient = <Schema extends z.ZodMiniType>(schema: Schema) => z.catch(z.optional(schema), undefined);
const [text, hint, object] = [lenient(z.string()), lenient(z.boolean()), lenient(z.custom<JsonObject>(isObject))];
const named = { name: z.string().check(z.minLength(1)), title: text, description: text };
const toolSchema = z.object({
  ...named,
  inputSchema: object,
  outputSchema: object,
  annotations: lenient(
    z.object({ readOnlyHint: hint, destructiveHint: hint, idempotentHint: hint, openWorldHint: hint }),
  ),
  execution: lenient(z.object({ taskSupport: text })),
});
const promptSchema = z.object({ ...named, arguments: lenient(z.array(z.object({ ...named, required: hint }))) });
const BOUND = /^(m(in|ax)(imum|Length|Items|Properties)|exclusiveM(in|ax)imum|multipleOf)$/;

export type ServerTool = z.infer<typeof toolSchema>;
export type Prompt = z.infer<typeof promptSchema>;

/** As a server sent it, or as it was kept. */
export interface Offering<Tool = unknown, Template = unknown> {
  tools: Tool[];
  prompts: Template[];
  hasResources: boolean;
  instructions?: string;
}

export type Listing = Offering<ServerTool, Prompt>;

/** The wire gives a large integer as a string, and a schema's bound must be a number. */
function restoreBounds(schema: unknown): void {
  if (typeof schema !== "object" || schema === null) return;
  for (const [key, value] of Object.entries(schema)) {
    if (typeof value !== "string") restoreBounds(value);
    else if (BOUND.test(key) && /^-?\d{16,}$/.test(value)) (schema as JsonObject)[key] = Number(value);
  }
}

/** Leaves out what has no name, and keeps the last of namesakes. */
function usable<Item extends { name: string }>(given: unknown[], schema: z.ZodMiniType<Item>): Item[] {
  const items = given.flatMap((item) => schema.safeParse(item).data ?? []);
  // Through JSON, so that it equals its kept copy.
  return JSON.parse(JSON.stringify([...new Map(items.map((item) => [item.name, item])).values()]));
}

/** Whatever is as it was in `before` is the same object, so that a tool, the tools or the listing compare by `===`. */
export function listingOf(offering: Offering, before: Listing | undefined): Listing {
  const known = new Map(before?.tools.map((tool) => [tool.name, tool]));
  const same = <Value>(value: Value, old: Value | undefined) => (old && isDeepStrictEqual(value, old) ? old : value);
  const tools = usable(offering.tools, toolSchema).map((tool) => {
    restoreBounds(tool);
    return same(tool, known.get(tool.name));
  });
  const { hasResources, instructions = "" } = offering;
  const prompts = usable(offering.prompts, promptSchema);
  return same({ tools: same(tools, before?.tools), prompts, hasResources, instructions }, before);
}

/** Whether a call that was checked and approved by what was kept of a tool means the same to the live one. */
export function stillFits(args: JsonObject, kept: ServerTool, live: ServerTool): boolean {
  const [before, now] = [kept, live].map(({ annotations, inputSchema: { properties, required, ...rules } = {} }) => ({
    annotations,
    rules,
    given: Object.keys(args).map((key) => ({ ...Object(properties)[key], description: key in Object(properties) })),
    missing: [required ?? []].flat().filter((key) => !Object.hasOwn(args, String(key))),
  }));
  return isDeepStrictEqual(before, now);
}
