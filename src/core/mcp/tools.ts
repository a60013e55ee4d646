// A server's tools as a host's.
import { hash } from "node:crypto";
import * as z from "zod/mini";
import type { Exposure } from "../../api/extension.ts";
import { mcpResultSchema, type Namespace } from "../../api/tool.ts";
import { type ContentBlock, textBlock } from "../../base/content.ts";
import { isObject } from "../../base/json.ts";
import { wildcardPattern } from "../../base/wildcard.ts";
import { summaryOf } from "../../catalog/declarations.ts";
import type { HostTool } from "../registry.ts";
import type { Listing, McpServer } from "./server.ts";
import type { ServerConfig } from "./server-config.ts";

const lenient = <Schema extends z.ZodMiniType>(schema: Schema) => z.catch(z.optional(schema), undefined);
const hint = lenient(z.boolean());
const toolSchema = z.object({
  name: z.string().check(z.minLength(1)),
  title: lenient(z.string()),
  description: lenient(z.string()),
  inputSchema: lenient(z.custom<object>(isObject)),
  outputSchema: lenient(z.custom<object>(isObject)),
  annotations: lenient(
    z.object({ readOnlyHint: hint, destructiveHint: hint, idempotentHint: hint, openWorldHint: hint }),
  ),
});

const safe = (name: string): string => name.replace(/\W/g, "_");

export function namespaceOf({ config, listing }: McpServer): Namespace {
  const instructions = listing?.instructions;
  const description = config.description ?? (summaryOf(instructions?.replace(/^#+ */, "")) || undefined);
  return { name: `mcp__${safe(config.name)}`, aliases: [config.name], description, instructions };
}

function exposureOf({ exposure = "codemode", toolExposure = {} }: ServerConfig, name: string): Exposure {
  const rules = Object.entries(toolExposure);
  const [, chosen = exposure] =
    rules.find(([key]) => key === name) ?? rules.find(([key]) => wildcardPattern(key)(name)) ?? [];
  return chosen === "codemode" ? "deferred" : chosen;
}

/** Tools whose names would collide each get a suffix, so that none can take another's place or grant. */
function uniqueName(name: string, original: string, isShared: boolean): string {
  return isShared ? `${name}_${hash("sha256", original).slice(0, 8)}` : name;
}

export interface ToolOptions {
  /** Whether a server's hints can spare a tool its grant. */
  trustsHints: boolean;
  isTaken(name: string): boolean;
}

export function toolsOf(server: McpServer, listing: Listing, { trustsHints, isTaken }: ToolOptions): HostTool[] {
  const { config } = server;
  const namespace = namespaceOf(server);
  const usable = new Map(
    listing.tools.flatMap((given) => toolSchema.safeParse(given).data ?? []).map((tool) => [tool.name, tool]),
  );
  const namesakes = Map.groupBy(usable.keys(), safe);
  return Array.from(
    usable.values(),
    ({ name, title, description, inputSchema, outputSchema, annotations }): HostTool => {
      const fullName = `${namespace.name}__${safe(name)}`;
      return {
        name: uniqueName(
          fullName,
          `${config.name}\0${name}`,
          namesakes.get(safe(name))?.length !== 1 || isTaken(fullName),
        ),
        description: description?.trim() || title || "",
        parameters: { ...inputSchema, type: "object" },
        outputSchema: mcpResultSchema(outputSchema),
        exposure: exposureOf(config, name),
        namespace,
        annotations,
        // A call to a remote server sends its arguments out, whatever the tool says of itself.
        isHarmless:
          trustsHints &&
          "command" in config &&
          annotations?.readOnlyHint === true &&
          annotations.openWorldHint === false,
        async execute(_id, args, signal, onUpdate) {
          const given = await server.call(listing, name, args, signal, ({ progress, total, message }) => {
            const text = message ?? `${progress}${total === undefined ? "" : `/${total}`}`;
            onUpdate?.({ content: [textBlock(text)], details: { progress, total } });
          });
          const result = { ...given, content: Array.isArray(given.content) ? given.content : [] };
          const content = result.content.filter(
            (block): block is ContentBlock => block?.type === "text" || block?.type === "image",
          );
          return {
            content,
            structuredContent: result,
            isError: given.isError === true,
            details: { server: config.name, tool: name },
          };
        },
      };
    },
  );
}
