// What a person at a terminal sees on stderr while a script runs: one live line, and questions.
import { createInterface } from "node:readline/promises";
import { clip, duration } from "../base/text.ts";
import { describeRequest } from "../core/approvals.ts";
import type { Approver } from "../core/pipeline.ts";
import { say } from "./context.ts";

/** Quick scripts show nothing. */
const FIRST_DRAW_MS = 300;
const REDRAW_MS = 100;
const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const CLEAR_LINE = "\r\x1b[K";

export class StatusLine {
  text = "running";
  readonly #startedAt = performance.now();
  readonly #timer = process.stderr.isTTY ? setInterval(() => this.#draw(), REDRAW_MS).unref() : undefined;
  #isShown = false;
  #isAsking = false;

  readonly say = (message: string): void => {
    this.#clear();
    say(message);
  };

  readonly ask: Approver = async (request) => {
    this.#clear();
    this.#isAsking = true;
    const terminal = createInterface({ input: process.stdin, output: process.stderr });
    terminal.on("SIGINT", () => process.emit("SIGINT"));
    try {
      console.error(`The script wants to call ${describeRequest(request)}`);
      const answer = await terminal.question("Allow? [y] once, [a] this tool for the whole run, [N] no: ", {
        signal: request.signal,
      });
      return /^\s*y(es)?\s*$/i.test(answer) ? "once" : /^\s*a(ll|lways)?\s*$/i.test(answer) ? "session" : "refuse";
    } finally {
      terminal.close();
      this.#isAsking = false;
    }
  };

  stop(): void {
    clearInterval(this.#timer);
    this.#clear();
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

  #clear(): void {
    if (this.#isShown) process.stderr.write(CLEAR_LINE);
    this.#isShown = false;
  }
}
