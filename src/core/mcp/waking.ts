// A known server starts only when called, so a tool that it has gained since would never be seen.
import { isObject } from "../../base/json.ts";
import { spelling } from "../../base/text.ts";
import type { McpServer } from "./server.ts";

/** By the text alone, since a false match costs only a start. */
const TOOL_CALL = /\btools((?:\??\.[\p{ID_Continue}$]+|\[["'][^"'\n]+["']\])+)\s*\(/gu;

/** The servers of which a script calls a tool that their kept listings lack. */
export function serversToWake(args: unknown, servers: readonly McpServer[]): McpServer[] {
  const unchecked = servers.filter(({ isUnchecked }) => isUnchecked);
  if (unchecked.length === 0 || !isObject(args) || typeof args.code !== "string") return [];
  const paths = new Set(Array.from(args.code.matchAll(TOOL_CALL), ([, path = ""]) => spelling(path)));
  return [...paths].flatMap((path) => {
    const restAfter = ({ config }: McpServer) => {
      const prefix = [`mcp${spelling(config.name)}`, spelling(config.name)].find((each) => path.startsWith(each));
      return prefix && path.slice(prefix.length);
    };
    const named = servers.filter(restAfter);
    const isListed = named.some((server) => {
      const rest = restAfter(server);
      return server.listing?.tools.some(({ name }) => spelling(name) === rest);
    });
    return isListed ? [] : named.filter(({ isUnchecked }) => isUnchecked);
  });
}
