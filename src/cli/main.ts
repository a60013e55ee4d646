// Hands over to one command, and turns how it ended into the exit code.
import { DEFAULT_LIMITS } from "../base/limits.ts";
import { PRODUCT } from "../base/product.ts";
import { inert } from "../base/terminal.ts";
import { messageOf } from "../base/text.ts";
import { UsageError } from "../core/config/text-file.ts";
import { pool } from "../vm/pool.ts";
import { flushed, outputFailure } from "./streams.ts";
import { helpText, parseInvocation } from "./usage.ts";

async function main(): Promise<number> {
  const { command, ...invocation } = parseInvocation(process.argv.slice(2));
  if (!command) {
    console.log(invocation.options.help ? helpText() : PRODUCT.version);
    return 0;
  }
  // The worker starts on its own thread while this one loads the rest.
  if (command.runsScripts) pool.warm(DEFAULT_LIMITS.heapBytes);
  return (await command.load()).default(invocation);
}

const exitCode = await main().catch((error) => {
  console.error(`codemode: ${inert(messageOf(error))}`);
  return error instanceof UsageError ? 2 : 1;
});
await flushed(process.stdout);
const failure = outputFailure();
if (failure) console.error(`codemode: The output could not be written: ${failure.message}`);
await flushed(process.stderr);
// Once the output is out, nothing else is worth waiting for.
process.exit(exitCode || (failure ? 1 : 0));
