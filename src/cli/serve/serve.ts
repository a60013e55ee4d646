// `codemode serve`: an MCP server in front of the configured ones. Stdout holds the protocol and nothing else.
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { WorkerPool } from "../../vm/pool.ts";
import { aborted, say, withServers } from "../context.ts";
import type { Invocation } from "../usage.ts";
import { ClientSession } from "./client-session.ts";

export default function serve(invocation: Invocation, pool: WorkerPool): Promise<number> {
  return withServers(invocation, say, async (context) => {
    const { http } = invocation.options;
    if (http !== undefined) {
      await (await import("./http.ts")).serveHttp(Number(http), context, pool);
      return 0;
    }
    const session = new ClientSession(context, pool, { isKept: true });
    const connection = serveStdio(({ era }) => session.createServer(era));
    const clientLeft = new Promise((resolve) => process.stdin.once("end", resolve).once("close", resolve));
    await Promise.race([clientLeft, aborted(context.signal)]);
    await connection.close();
    await session.close();
    return 0;
  });
}
