// `codemode run`: stdout gets the script's output and nothing else.
import { textOf, textsOf } from "../base/content.ts";
import { inert } from "../base/terminal.ts";
import { messageOf } from "../base/text.ts";
import { readTextFile, UsageError } from "../core/config/text-file.ts";
import { createHost } from "../core/create-host.ts";
import type { CallResult } from "../core/host.ts";
import { openSessionFile, type SessionFile } from "../core/session-file.ts";
import { addWriteTool, workspaceKnowledge } from "../core/workspace/extension.ts";
import type { CodemodeDetails } from "../extensions/codemode/details.ts";
import { TOOL_NAME } from "../extensions/codemode/prompt/texts.ts";
import type { WorkerPool } from "../vm/pool.ts";
import { say, withServers } from "./context.ts";
import { progressText } from "./progress.ts";
import { StatusLine } from "./status-line.ts";
import type { Invocation } from "./usage.ts";

/** The servers start with the script, so a search that did not wait for them would find nothing. */
const SEARCH_GRACE_MS = 10_000;

async function openSession({ session: path, fork }: Invocation["options"]): Promise<SessionFile | undefined> {
  if (path === undefined) return undefined;
  const session = await openSessionFile(path, () => say(`Waiting for another run to finish with ${path}`)).catch(
    (error) => {
      throw new UsageError(error.code ? `The session file cannot be opened: ${messageOf(error)}` : messageOf(error));
    },
  );
  if (fork !== undefined && !session.log.getEntry(fork)) {
    await session.close();
    throw new UsageError(
      `${path} has no entry ${fork}. Each line of it has an id, and --json gives a run's as entryId.`,
    );
  }
  if (fork !== undefined) session.log.fork(fork);
  return session;
}

function print({ content, details }: CallResult): void {
  // Source that could not be used at all has no details, and its content is the error.
  if (!details) {
    say(textOf(content));
    return;
  }
  const { notes = [], failure, tallies } = details as CodemodeDetails;
  const output = textsOf(content)
    .map((text) => (text.endsWith("\n") ? text : `${text}\n`))
    .join("");
  process.stdout.write(process.stdout.isTTY ? inert(output) : output);
  for (const note of notes) say(note);
  if (failure) say(tallies?.length ? `${failure.text}\n${failure.calls}` : failure.text);
}

export default async function run(invocation: Invocation, pool: WorkerPool): Promise<number> {
  const [file = "-"] = invocation.operands;
  const code = readTextFile(file);
  const session = await openSession(invocation.options);
  const status = new StatusLine();
  const canAsk = file !== "-" && process.stdin.isTTY && process.stderr.isTTY;
  return withServers(invocation, status.say, async ({ hostOptions, signal }) => {
    const host = createHost({
      ...hostOptions,
      session: session?.log,
      keepsHistory: false,
      hasWorkspaceTools: true,
      // A pipe has no context to fill, so output is cut only when the script or the config asks for that.
      codemode: {
        pool,
        knowledge: workspaceKnowledge,
        defaults: {
          isPlain: true,
          needsServers: false,
          searchGraceMs: SEARCH_GRACE_MS,
          limits: { shownTokens: Infinity },
        },
      },
    });
    if (invocation.options.write) addWriteTool(host);
    const result = await host.callTool(
      TOOL_NAME,
      { code },
      {
        signal,
        approver: canAsk ? status.ask : undefined,
        onUpdate(partial, toolName) {
          status.text = progressText(partial, toolName);
        },
      },
    );
    status.stop();
    if (invocation.options.json) console.log(JSON.stringify(result));
    else print(result);
    return result.isError ? 1 : 0;
  }).finally(() => {
    status.stop();
    return session?.close();
  });
}
