// `codemode run`: one script as a job, from its inputs to its exit code.
import { type HostDefaults, readSettings } from "../base/settings.ts";
import { messageOf } from "../base/text.ts";
import { readTextFile, UsageError } from "../core/config/text-file.ts";
import { createHost } from "../core/create-host.ts";
import type { CallResult } from "../core/host.ts";
import { openSessionFile, type SessionFile } from "../core/session-file.ts";
import { addWriteTool, workspaceKnowledge } from "../core/workspace/extension.ts";
import type { CodemodeDetails } from "../extensions/codemode/details.ts";
import { TOOL_NAME } from "../extensions/codemode/prompt/texts.ts";
import { hasResumableRun } from "../extensions/codemode/resume/records.ts";
import { readSource } from "../script/source.ts";
import type { Invocation } from "./commands.ts";
import { type CommandContext, say, withServers } from "./context.ts";
import { progressText } from "./progress.ts";
import { printItem, printResult } from "./run-output.ts";
import { StatusLine } from "./status-line.ts";
import { outputFailure, outputLost } from "./streams.ts";

type Options = Invocation["options"];

const DEFAULTS: HostDefaults = {
  isPlain: true,
  needsServers: false,
  // The servers start with the script, so a search that did not wait for them would find nothing.
  searchGraceMs: 10_000,
  // A pipe has no context to fill, and a job has nobody waiting. The script or the config can still set either.
  limits: { shownTokens: Infinity, maxShownTokens: Infinity, timeoutMs: Infinity },
};

function inputOf({ arg = [], input: file }: Options): Record<string, string> {
  const input = Object.fromEntries(arg.map((pair) => pair.split(/=(.*)/s, 2)));
  if (file === undefined) return input;
  if ("text" in input) throw new UsageError("--input and --arg text=… both set input.text. Rename the argument.");
  return { ...input, text: readTextFile(file) };
}

async function openSession({ session: path, fork }: Options): Promise<SessionFile | undefined> {
  if (path === undefined) return undefined;
  // Node turns a file that grows past its quota into an error. The lock's own handler would die of the signal instead.
  process.on("SIGXFSZ", () => {});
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

function hasBudget(code: string, settings: unknown): boolean {
  const { limits } = readSettings(settings, DEFAULTS).settings;
  if ([limits.shownTokens, limits.maxShownTokens, limits.shownBytes].some(Number.isFinite)) return true;
  try {
    return readSource(code, limits).options.maxOutputTokens !== undefined;
  } catch {
    // The tool reports that.
    return false;
  }
}

/** A job whose output is lost stops. One whose reader has left, as `head` does, runs to its end. */
function onOutputFailure(): AbortSignal {
  const failing = new AbortController();
  outputLost.addEventListener("abort", () => outputFailure() && failing.abort());
  return failing.signal;
}

function exitCodeOf({ isError, details }: CallResult): number {
  const { exitCode, unseenFailures } = (details ?? {}) as Partial<CodemodeDetails>;
  return exitCode || (isError || unseenFailures ? 1 : 0);
}

export default async function run({ operands: [file = "-"], options }: Invocation): Promise<number> {
  const code = readTextFile(file);
  const input = inputOf(options);
  const session = await openSession(options);
  const status = new StatusLine();
  const canApprove = file !== "-" && options.input !== "-" && process.stdin.isTTY && process.stderr.isTTY;
  const job = async ({ config, hostOptions, signal }: CommandContext): Promise<number> => {
    if (session && !options.resume && (await hasResumableRun(session.log)))
      say(`An earlier run in ${options.session} failed part-way. This one starts over; --resume would go on with it.`);
    const mode = options.json ? "json" : hasBudget(code, config.codemode) ? "whole" : "live";
    const host = createHost({
      ...hostOptions,
      session: session?.log,
      keepsHistory: false,
      hasWorkspaceTools: true,
      codemode: {
        defaults: DEFAULTS,
        knowledge: workspaceKnowledge,
        input,
        resumes: options.resume,
        onOutput(item) {
          status.clear();
          printItem(item, mode);
        },
      },
    });
    if (options.write) addWriteTool(host, options.session);
    const result = await host.callTool(
      TOOL_NAME,
      { code },
      {
        signal: AbortSignal.any([signal, onOutputFailure(), ...(session ? [session.lost] : [])]),
        approver: canApprove ? status.ask : undefined,
        onUpdate(partial, toolName) {
          status.text = progressText(partial, toolName);
        },
      },
    );
    await host.close();
    status.stop();
    const lost = session?.lost.reason;
    printResult(lost ? { ...result, entryId: undefined } : result, mode);
    if (lost) say(`${messageOf(lost)}, so this run was not saved there.`);
    const exitCode = exitCodeOf(result);
    if (exitCode && session && !lost && (await hasResumableRun(session.log)))
      say("To go on without repeating finished calls, run it again with --resume.");
    return exitCode;
  };
  // The person at the terminal approves calls, and is not passed a server's own questions.
  return withServers({ operands: [file], options }, status.say, job, { canAsk: false }).finally(() => {
    status.stop();
    return session?.close();
  });
}
