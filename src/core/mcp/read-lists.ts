// Reads the tools and prompts that a server sent, keeping whatever of them can be used.
import { setImmediate as breathe } from "node:timers/promises";
import * as z from "zod/mini";
import { isObject, type JsonObject } from "../../base/json.ts";

const ITEMS_AT_ONCE = 250;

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

/** The wire gives a large integer as a string, and a schema's bound must be a number. */
function restoreBounds(schema: unknown): void {
  if (typeof schema !== "object" || schema === null) return;
  for (const [key, value] of Object.entries(schema)) {
    if (typeof value !== "string") restoreBounds(value);
    else if (BOUND.test(key) && /^-?\d{16,}$/.test(value)) (schema as JsonObject)[key] = Number(value);
  }
}

/** Leaves out what has no name, and keeps the last of namesakes. */
async function usable<Item extends { name: string }>(given: unknown[], schema: z.ZodMiniType<Item>): Promise<Item[]> {
  const items = new Map<string, Item>();
  for (const [index, each] of given.entries()) {
    const item = schema.safeParse(each).data;
    restoreBounds(item);
    if (item) items.set(item.name, item);
    if ((index + 1) % ITEMS_AT_ONCE === 0) await breathe();
  }
  return [...items.values()];
}

export const readTools = (given: unknown[]): Promise<ServerTool[]> => usable(given, toolSchema);
export const readPrompts = (given: unknown[]): Promise<Prompt[]> => usable(given, promptSchema);
