// A stdio server's process, in a group of its own so that its children end with it. The SDK's transport leaves them.
import { type ChildProcessWithoutNullStreams, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import spawn from "cross-spawn";
import { within } from "../../../base/until.ts";
import type { StdioConfig } from "../server-config.ts";

const STDERR_CHARS = 16_384;
/** Near the longest string that Node can make. */
const MAX_LINE_BYTES = 500 * 2 ** 20;
const EXIT_GRACE_MS = { afterEof: 200, afterTerm: 1000, forOutput: 100 };
const IS_WINDOWS = process.platform === "win32";

/** What is still running when we exit, however we do. */
const running = new Set<() => void>();
process.on("exit", () => {
  for (const kill of running) kill();
});

export class ServerProcess {
  /** The end of what it wrote to stderr, unmasked. */
  stderr = "";
  /** Resolves, with how it ended, once it has and its output has been read. */
  readonly ended: Promise<string>;
  readonly #child: ChildProcessWithoutNullStreams;
  #problem: string | undefined;

  constructor({ command, args = [], cwd, inherited, withheld = [] }: StdioConfig, env: Record<string, string>) {
    const ours = { ...process.env };
    for (const name of ["CODEMODE_TOKEN", ...withheld]) delete ours[name];
    const child = spawn(command, args, {
      cwd,
      env: { ...ours, ...env, ...inherited },
      detached: !IS_WINDOWS,
      windowsHide: true,
    }) as ChildProcessWithoutNullStreams;
    const killNow = () => this.#signal("SIGKILL");
    this.#child = child;
    running.add(killNow);
    child.stdin.on("error", () => {});
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.stderr = (this.stderr + text).slice(-STDERR_CHARS);
    });
    this.ended = new Promise<string>((resolve) => {
      child.on("error", ({ code, message }: NodeJS.ErrnoException) => {
        const missing = cwd && !existsSync(cwd) ? `the folder ${cwd}` : `the command ${command}`;
        resolve(code === "ENOENT" ? `${missing} was not found` : `it could not be started: ${message}`);
      });
      child.on("exit", (code, signal) => {
        const how = this.#problem ?? (signal ? `it was ended by ${signal}` : `it exited with code ${code}`);
        // Its children may still hold the pipes.
        killNow();
        child.on("close", () => resolve(how));
        setTimeout(resolve, EXIT_GRACE_MS.forOutput, how).unref();
      });
    }).finally(() => running.delete(killNow));
  }

  write(text: string): void {
    this.#child.stdin.write(text);
  }

  onLine(handle: (line: string) => void): void {
    let [parts, bytes] = [[] as Buffer[], 0];
    this.#child.stdout.on("data", (chunk: Buffer) => {
      let start = 0;
      for (let end = chunk.indexOf(0x0a); end >= 0; end = chunk.indexOf(0x0a, start)) {
        const line = Buffer.concat([...parts, chunk.subarray(start, end)]).toString();
        [parts, bytes, start] = [[], 0, end + 1];
        handle(line);
      }
      parts.push(chunk.subarray(start));
      bytes += chunk.length - start;
      if (bytes <= MAX_LINE_BYTES) return;
      [parts, bytes, this.#problem] = [[], 0, "it sent a message of over 500 MiB"];
      this.#signal("SIGKILL");
    });
  }

  /** Closes its input, as the protocol asks, and then insists. */
  async stop(): Promise<void> {
    this.#child.stdin.end();
    this.#child.stdout.resume();
    if (await within(EXIT_GRACE_MS.afterEof, this.ended)) return;
    this.#signal("SIGTERM");
    if (!(await within(EXIT_GRACE_MS.afterTerm, this.ended))) this.#signal("SIGKILL");
    await this.ended;
  }

  #signal(signal: NodeJS.Signals): void {
    const { pid } = this.#child;
    if (pid === undefined) return;
    try {
      if (IS_WINDOWS) spawnSync("taskkill", ["/pid", String(pid), "/t", "/f"]);
      else process.kill(-pid, signal);
    } catch {
      // The group is already empty.
    }
  }
}
