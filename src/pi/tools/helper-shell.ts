// Runs commands of our own through Pi's `bash` and its hooks. They only read.
// Their output is framed, since the user's `shellCommandPrefix` runs before each and may print.
import { randomInt } from "node:crypto";
import { rm } from "node:fs/promises";
import { basename } from "node:path";
import type { Limits } from "../../base/limits.ts";
import { detailsOf, type ToolCall } from "../../extensions/codemode/calls/knowledge.ts";
import { type CommandResult, resultIn } from "./command-result.ts";
import { TooLarge } from "./refusals.ts";
import { readSpill } from "./spill.ts";

const TRIES = 4;
/** Pi gives this much output without a file. */
const INLINE_BYTES = 1024 * 1024;
/** Room for the frame and the prefix's output. */
const FRAME_BYTES = 65_536;
const SPILL_NAME = /^pi-bash-\w+\.log$/;

const linesIn = (text: string): number => text.split("\n").length;

export class HelperShell {
  readonly #execute: ToolCall["execute"];
  readonly #limits: Limits;
  #prefixLines = 0;

  constructor(execute: ToolCall["execute"], limits: Limits) {
    this.#execute = execute;
    this.#limits = limits;
  }

  /** For a few words of output, which are written at once. The first call is one of these: it shows what the prefix prints. */
  async ask(command: string): Promise<string> {
    const { inside, outside } = await this.#run((tag) => `printf '<%s>%s<%s>' ${tag} "$(${command})" ${tag}`);
    this.#prefixLines = linesIn(outside);
    return inside;
  }

  /** The first of `names` that the shell has, as the start of a command. */
  async program(...names: string[]): Promise<string> {
    const name = await this.ask(
      `for name in ${names.join(" ")}; do command -v $name >/dev/null && echo $name && break; done`,
    );
    if (!names.includes(name)) throw new Error(`the shell has no ${names[0]}`);
    return `command ${name}`;
  }

  /** All that `command` prints to stdout, whatever its exit code. */
  async output(command: string): Promise<string> {
    // Past what `rest` takes, so that an output which is stopped here is refused there.
    const bounded = `{ ${command}; } | head -c ${this.#limits.dataBytes + 2 * INLINE_BYTES}`;
    for (let tries = 0; tries < TRIES; tries++) {
      // The prefix's stderr comes by another pipe, and can land inside the frame when Pi is busy.
      const pause = tries > 0 ? `sleep 0.${tries}; ` : "";
      const { inside, outside } = await this.#run(
        (tag) => `${pause}printf '<%s>' ${tag}; ${bounded} || true; printf '<%s>' ${tag}`,
      );
      if (linesIn(outside) >= this.#prefixLines) return inside;
    }
    throw new Error("what shellCommandPrefix prints gets mixed into it");
  }

  /** The whole of an output that Pi has cut. */
  async rest({ output, full_output_path: path, full_output_error }: CommandResult, extraBytes = 0): Promise<string> {
    if (!path) throw new Error(full_output_error ?? "it was cut");
    const tooLarge = new TooLarge(this.#limits);
    return readSpill({ path, cutOutput: output, maxBytes: this.#limits.dataBytes + extraBytes, tooLarge, shell: this });
  }

  async #run(framed: (tag: string) => string): Promise<{ inside: string; outside: string }> {
    // New each time, as a page of long output holds that output's frame. Short, so that no hook takes it for a key.
    const tag = randomInt(2 ** 47).toString(36);
    const outcome = await this.#execute({ command: `{ ${framed(tag)}; } 2>/dev/null` });
    try {
      const result = resultIn(outcome);
      const output = result.truncated ? await this.rest(result, FRAME_BYTES) : result.output;
      const [before, inside, after] = String(output).split(`<${tag}>`);
      if (inside === undefined || after === undefined) throw new Error("a hook or the shell replaced the output");
      return { inside, outside: before + after };
    } finally {
      // Pi keeps long output in a file, as it was before any hook. Nobody knows of this one.
      const { fullOutputPath: path } = detailsOf(outcome);
      if (typeof path === "string" && SPILL_NAME.test(basename(path))) await rm(path, { force: true });
    }
  }
}

/** For a call of a tool that is not the shell. */
export function helperShellFor({ otherTool, limits }: ToolCall): HelperShell {
  const bash = otherTool("bash");
  if (!bash) throw new Error("this session has no POSIX shell tool");
  return new HelperShell(bash, limits);
}
