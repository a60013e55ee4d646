// `x-mcp-header`: arguments that a tool wants repeated as headers, for the proxies in front of it.
import { Client, type RequestOptions, type Tool } from "@modelcontextprotocol/client";
import type { JsonObject } from "../../../base/json.ts";
import { PRODUCT } from "../../../base/product.ts";
import type { ServerTool } from "../listing.ts";

/**
 * The SDK makes these headers only inside `callTool`, which also drops a result that is off its schema after the tool
 * has run. This client sends nothing, and gives back the headers that it would have sent.
 */
class DryRun extends Client {
  override getProtocolEra() {
    return "modern" as const;
  }

  override async request(_request: unknown, options?: unknown): Promise<never> {
    return { content: [], headers: (options as RequestOptions).headers } as never;
  }
}

let dryRun: DryRun | undefined;

export async function paramHeaders({ name, inputSchema }: ServerTool, args: JsonObject) {
  dryRun ??= new DryRun(PRODUCT);
  const { headers } = await dryRun.callTool(
    { name, arguments: args },
    { toolDefinition: { name, inputSchema } as Tool },
  );
  return headers as RequestOptions["headers"];
}
