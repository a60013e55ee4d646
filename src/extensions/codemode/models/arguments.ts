// The arguments of `models.*`. A mistake is answered with the shape that was expected, not with a provider's error.
import * as z from "zod/mini";

const image = z.object({ type: z.literal("image"), data: z.string(), mimeType: z.string() });
const question = <Type extends string, Criteria extends z.ZodMiniType>(type: Type, criteria: Criteria) =>
  z.object({ type: z.literal(type), instructions: z.string(), criteria });
const filled = <Value extends z.ZodMiniType>(value: Value) =>
  z.record(z.string(), value).check(z.refine((record) => Object.keys(record).length > 0));

export const CLASSIFY_CONTEXT =
  '{ state: object; images?: ImageBlock[]; questions: Record<string, { type: "choice"; instructions: string; criteria: Record<string, string> } | { type: "score"; instructions: string; criteria: string[] /* lowest first */ } | { type: "bool"; instructions: string; criteria: { true: string; false: string } }> }';
export const IMAGES_CONTEXT = '{ input: ({ type: "text"; text: string } | ImageBlock)[] }';
export const IMAGES_OPTIONS = '{ aspectRatio?: string; size?: "1K" | "2K" | "4K" }';

function checker<Schema extends z.ZodMiniType>(name: string, expected: string, schema: Schema) {
  return (value: unknown, method: string): z.infer<Schema> => {
    const { data, error } = schema.safeParse(value);
    if (!error) return data;
    const [issue] = error.issues;
    const path = [name, ...(issue?.path ?? []), ...(issue?.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [])];
    throw new TypeError(`models.${method}: ${path.join(".")} is missing or not valid. Expected ${name}: ${expected}`);
  };
}

export const modelType = checker("type", '"chat" | "image" | "classifier"', z.enum(["chat", "image", "classifier"]));
const providerName = checker("provider", "string", z.nullish(z.string()));
export const filter = (type: unknown, provider: unknown, method: string) =>
  [modelType(type, method), providerName(provider, method) ?? undefined] as const;
export const providerAndId = checker("(provider, id)", "two strings", z.tuple([z.string(), z.string()]));
export const modelReference = checker(
  "model",
  "{ provider: string; id: string }, as models.getAvailableOfType(type) lists them",
  z.object({ provider: z.string(), id: z.string() }),
);

export const classifyContext = checker(
  "context",
  CLASSIFY_CONTEXT,
  z.object({
    state: z.record(z.string(), z.unknown()),
    images: z.optional(z.array(image)),
    questions: filled(
      z.discriminatedUnion("type", [
        question("choice", filled(z.string())),
        question("score", z.array(z.string()).check(z.minLength(1))),
        question("bool", z.object({ true: z.string(), false: z.string() })),
      ]),
    ),
  }),
);

export const imagesContext = checker(
  "context",
  IMAGES_CONTEXT,
  z.object({
    input: z.array(z.union([z.object({ type: z.literal("text"), text: z.string() }), image])).check(z.minLength(1)),
  }),
);

const setting = z.optional(z.string().check(z.trim(), z.minLength(1)));
export const imagesOptions = checker(
  "options",
  IMAGES_OPTIONS,
  z.nullish(z.strictObject({ aspectRatio: setting, size: setting })),
);
