// A server's tools as a host's.
import type { Exposure } from "../../api/extension.ts";
import { mcpResultSchema, type Namespace } from "../../api/tool.ts";
import { type ContentBlock, textBlock } from "../../base/content.ts";
import { summaryOf } from "../../catalog/declarations.ts";
import type { HostContext, HostTool } from "../registry.ts";
import { forProviders } from "./direct-tools.ts";
import type { Caller, Progress } from "./exchange.ts";
import { barring, exposuresOf } from "./filters.ts";
import type { ServerTool } from "./listing.ts";
import { safeName, withSuffix } from "./names.ts";
import { relayTo } from "./questions.ts";
import type { McpServer } from "./server.ts";

export function namespaceOf({ config, listing }: McpServer): Namespace {
  const instructions = listing?.instructions || undefined;
  // A heading most often only repeats the server's name.
  const prose = instructions?.replace(/^#+ .*$/gm, "").trim() || instructions?.replace(/^#+ */, "");
  const description = config.description ?? (summaryOf(listing?.description || prose) || undefined);
  return { name: `mcp__${safeName(config.name)}`, aliases: [config.name], description, instructions };
}

/** What the model is told of a server whose tools are not known. */
export const absenceOf = ({ listing, state }: McpServer): string | undefined =>
  listing ? undefined : state === "failed" ? "unavailable" : "connecting; calls wait";

export const callerOf = (server: McpServer, signal: AbortSignal | undefined, context: HostContext): Caller => ({
  signal,
  ask: relayTo(context.ask, server),
  session: context.sessionManager ?? context.ask,
});

export interface ToolOptions {
  /** Whether a server's hints can spare a tool its grant. */
  trustsHints: boolean;
  /** Whether a change to a server's tools voids them all, and not only those that changed. */
  voidsWholeServer: boolean;
}

/** Makes one server's tools. One that has not changed stays the same object, since grants and scripts hold that. */
export class ServerTools {
  readonly #server: McpServer;
  readonly #options: ToolOptions;
  readonly #exposureOf: (name: string) => Exposure;
  readonly #mustAsk: (name: string) => boolean;
  #source: readonly ServerTool[] | undefined;
  #made = new Map<ServerTool, { name: string; tools: HostTool[] }>();
  #all: HostTool[] = [];

  constructor(server: McpServer, options: ToolOptions) {
    this.#server = server;
    this.#options = options;
    this.#exposureOf = exposuresOf(server.config);
    this.#mustAsk = barring(server.config.name, server.config.askTools);
  }

  get current(): readonly HostTool[] {
    const source = this.#server.listing?.tools;
    if (!source || source === this.#source) return this.#all;
    const namespace = namespaceOf(this.#server);
    const namesakes = Map.groupBy(source, ({ name }) => safeName(name));
    const made = source.map((tool) => {
      const plain = `${namespace.name}__${safeName(tool.name)}`;
      const isShared = namesakes.get(safeName(tool.name))?.length !== 1;
      const name = isShared ? withSuffix(plain, `${this.#server.config.name}\0${tool.name}`) : plain;
      const before = this.#options.voidsWholeServer ? undefined : this.#made.get(tool);
      if (before?.name === name) return [tool, before] as const;
      const fresh = this.#make(name, tool, namespace, source);
      return [tool, { name, tools: fresh.exposure === "direct" ? forProviders(fresh) : [fresh] }] as const;
    });
    [this.#source, this.#made, this.#all] = [source, new Map(made), made.flatMap(([, { tools }]) => tools)];
    return this.#all;
  }

  #make(name: string, tool: ServerTool, namespace: Namespace, source: readonly ServerTool[]): HostTool {
    const server = this.#server;
    const { config, identity } = server;
    const { trustsHints, voidsWholeServer } = this.#options;
    const { title, description, inputSchema, outputSchema, annotations } = tool;
    const among = voidsWholeServer ? source : undefined;
    return {
      name,
      description: description?.trim() || title || "",
      parameters: { ...inputSchema, type: "object" },
      outputSchema: mcpResultSchema(outputSchema),
      exposure: this.#exposureOf(tool.name),
      namespace,
      annotations,
      origin: { server: config.name, identity, tool: tool.name },
      takesExactIntegers: true,
      // A call to a remote server sends its arguments out, whatever the tool says of itself.
      isHarmless:
        trustsHints &&
        !this.#mustAsk(tool.name) &&
        "command" in config &&
        annotations?.readOnlyHint === true &&
        annotations.openWorldHint === false,
      async execute(_id, args, signal, onUpdate, context) {
        const onProgress = ({ progress, total, message }: Progress) => {
          const text = message ?? `${progress}${total === undefined ? "" : `/${total}`}`;
          onUpdate?.({ content: [textBlock(text)], details: { progress, total } });
        };
        const given = await server.call(tool, args, { ...callerOf(server, signal, context), onProgress }, among);
        const result = { ...given, content: Array.isArray(given.content) ? given.content : [] };
        const content = result.content.filter(
          (block): block is ContentBlock => block?.type === "text" || block?.type === "image",
        );
        const details = { server: config.name, tool: tool.name };
        return { content, structuredContent: result, isError: given.isError === true, details };
      },
    };
  }
}
