// Reads the command line and hands over to one command. Each loads only its own code.
import { DEFAULT_LIMITS } from "../base/limits.ts";
import { PRODUCT } from "../base/product.ts";
import { inert } from "../base/terminal.ts";
import { messageOf } from "../base/text.ts";
import { UsageError } from "../core/config/text-file.ts";
import { WorkerPool } from "../vm/pool.ts";
import { HELP, parseInvocation } from "./usage.ts";

async function main(): Promise<number> {
  const invocation = parseInvocation(process.argv.slice(2));
  const { command } = invocation;
  if (command === "help" || command === "version") {
    console.log(command === "help" ? HELP : PRODUCT.version);
    return 0;
  }
  const pool = new WorkerPool();
  // The worker starts on its own thread while this one loads the rest.
  if (command !== "tools") pool.warm(DEFAULT_LIMITS.heapBytes);
  const commands = {
    run: () => import("./run.ts"),
    serve: () => import("./serve/serve.ts"),
    tools: () => import("./tools.ts"),
  };
  return (await commands[command]()).default(invocation, pool);
}

// A reader that has left, as `head` does, is no error.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

const exitCode = await main().catch((error) => {
  console.error(`codemode: ${inert(messageOf(error))}`);
  return error instanceof UsageError ? 2 : 1;
});
// Once the output is out, nothing else is worth waiting for.
await Promise.all(
  [process.stdout, process.stderr].map((stream) => new Promise((resolve) => stream.write("", resolve))),
);
process.exit(exitCode);
