// Everything that we say about one server: its warnings and its calls' errors, with its secrets masked.
import { CallFault } from "../../api/extension.ts";
import { inert } from "../../base/terminal.ts";
import { clip, oneLine, tail } from "../../base/text.ts";
import { ServerFault, traitsOf, withCause } from "./faults.ts";
import { Secrets } from "./secrets.ts";
import type { ServerConfig } from "./server-config.ts";
import type { ServerProcess } from "./transports/server-process.ts";

const SHOWN_CHARS = { problem: 500, stderr: 600, quote: 200 };
const OUTCOMES = {
  unsent: "could not be reached, so the call was not sent",
  refused: "refused the call",
  unknown: "did not finish the call, which may have taken effect",
};

export interface ReportOptions {
  onWarning(message: string): void;
  /** The command that signs in to a server. */
  loginHint(name: string): string;
}

export class Reports {
  readonly secrets: Secrets;
  readonly #name: string;
  readonly #options: ReportOptions;

  constructor(config: ServerConfig, options: ReportOptions) {
    this.secrets = new Secrets(config);
    this.#name = config.name;
    this.#options = options;
  }

  /** `quote` is the server's own text, of which the start is shown. */
  warn(problem: string, quote?: string): void {
    const start = quote === undefined ? "" : `: ${clip(oneLine(this.#shown(quote)), SHOWN_CHARS.quote)}`;
    this.#options.onWarning(`Server ${this.#name}: ${this.#shown(problem)}${start}`);
  }

  /** The cause, with the fix or the end of its stderr. */
  async explain(error: unknown, process?: ServerProcess): Promise<string> {
    const isGone = /CONNECTION_CLOSED|NOT_CONNECTED/.test(Object(error).code);
    const reason = clip(this.#shown((isGone && (await process?.ended)) || withCause(error)), SHOWN_CHARS.problem);
    if (traitsOf(error).needsSignIn) return `${reason}. Run: ${this.#options.loginHint(this.#name)}`;
    const stderr = tail(this.#shown(process?.stderr ?? "").trim(), SHOWN_CHARS.stderr);
    return reason + (stderr ? `. Its stderr ends:\n${stderr}` : "");
  }

  unsent(what: string, retryAfterMs?: number | null): CallFault {
    return new CallFault(`The server ${this.#name} ${what}`, { outcome: "unsent", retryAfterMs });
  }

  /** An error that does not say what became of the call leaves that unknown. */
  async callFault(error: unknown, process: ServerProcess | undefined): Promise<CallFault> {
    if (error instanceof CallFault && !(error instanceof ServerFault)) return error;
    const fault = error instanceof ServerFault ? error.fault : { outcome: "unknown" as const };
    const traits = traitsOf(error);
    // What the server itself answered is the tool's own error, and stays whole.
    if (fault.outcome === "refused" && traits.code !== undefined && !traits.status) return error as ServerFault;
    const cause = await this.explain(error, process);
    return new ServerFault(`The server ${this.#name} ${OUTCOMES[fault.outcome]}: ${cause}`, fault, traits);
  }

  #shown(text: string): string {
    return inert(this.secrets.mask(text));
  }
}
