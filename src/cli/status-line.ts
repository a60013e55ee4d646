// What a person at a terminal sees on stderr while a script runs: one live line, and questions.
import { createInterface } from "node:readline/promises";
import { clip, duration } from "../base/text.ts";
import { type Approver, type Decision, describeCalls, theseTools } from "../core/approval-request.ts";
import { say } from "./context.ts";

/** Quick scripts show nothing. */
const FIRST_DRAW_MS = 300;
const REDRAW_MS = 100;
const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const CLEAR_LINE = "\r\x1b[K";

/** A run is one script and one session. A lasting grant takes a whole word, so that no slip of a key gives it. */
const ANSWERS: [words: RegExp, decision: Decision][] = [
  [/^(y|yes|once)$/i, "once"],
  [/^(a|all|s|script|session)$/i, "script"],
  [/^always$/i, "always"],
];

export class StatusLine {
  text = "running";
  readonly #startedAt = performance.now();
  readonly #timer = process.stderr.isTTY ? setInterval(() => this.#draw(), REDRAW_MS).unref() : undefined;
  #isShown = false;
  #isAsking = false;

  readonly say = (message: string): void => {
    this.clear();
    say(message);
  };

  readonly ask: Approver = async ({ gather, choices, signal }) => {
    const calls = await gather();
    const always = choices.includes("always") ? " [always] from now on," : "";
    this.clear();
    this.#isAsking = true;
    const terminal = createInterface({ input: process.stdin, output: process.stderr });
    terminal.on("SIGINT", () => process.emit("SIGINT"));
    try {
      console.error(
        `The script wants to ${calls.length > 1 ? `make ${calls.length} calls:\n` : "call "}${describeCalls(calls)}`,
      );
      const answer = await terminal.question(
        `Allow? [y] once, [a] ${theseTools(calls)} for the whole run,${always} [N] no: `,
        { signal },
      );
      return ANSWERS.find(([words]) => words.test(answer.trim()))?.[1] ?? "refuse";
    } catch (error) {
      if (Object(error).name !== "AbortError") throw error;
      // Ctrl+D, or the script has ended.
      if (!signal.aborted) console.error();
      return "refuse";
    } finally {
      terminal.close();
      this.#isAsking = false;
    }
  };

  stop(): void {
    clearInterval(this.#timer);
    this.clear();
  }

  #draw(): void {
    const elapsedMs = performance.now() - this.#startedAt;
    if (this.#isAsking || elapsedMs < FIRST_DRAW_MS) return;
    const frame = FRAMES[Math.floor(elapsedMs / REDRAW_MS) % FRAMES.length];
    // Wrapping is off for the line, so that wide characters cannot push it onto a second.
    const line = clip(`${frame} ${duration(elapsedMs)} ${this.text}`, (process.stderr.columns || 80) - 1);
    process.stderr.write(`${CLEAR_LINE}\x1b[?7l${line}\x1b[?7h`);
    this.#isShown = true;
  }

  clear(): void {
    if (this.#isShown) process.stderr.write(CLEAR_LINE);
    this.#isShown = false;
  }
}
