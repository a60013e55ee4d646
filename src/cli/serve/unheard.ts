// The effects that a client's model never got the result of. Each is told once, with a later result.
import type { SessionView } from "../../api/extension.ts";
import { clip, listSome } from "../../base/text.ts";
import { describeRequest } from "../../core/approval-request.ts";
import type { Host } from "../../core/host.ts";
import { hasEffects } from "../../extensions/codemode/calls/knowledge.ts";
import type { CodemodeDetails } from "../../extensions/codemode/details.ts";
import { TOOL_NAME } from "../../extensions/codemode/prompt/texts.ts";
import { mayHaveActed, type Script } from "../../extensions/codemode/resume/entry.ts";
import { isWorthResuming, Records } from "../../extensions/codemode/resume/records.ts";
import { RESUME_LINE } from "../../extensions/codemode/resume/texts.ts";
import type { Handover } from "./handover.ts";
import type { Finished } from "./tool-call.ts";

const MAX_NOTES = 20;
const SHOWN_CALLS = 10;
const SHOWN_CALL_CHARS = 300;
const RESUME = `\nTo go on without repeating them, send it again starting with ${RESUME_LINE}`;

function mayChange(host: Host, toolName: string): boolean {
  const tool = host.registry.snapshot.find(toolName);
  return !tool || hasEffects(tool);
}

const detailsOf = ({ result }: Finished) => (result.details ?? {}) as Partial<CodemodeDetails>;

function mayHaveChanged(host: Host, finished: Finished): boolean {
  const { name, result } = finished;
  const called = name === TOOL_NAME ? (detailsOf(finished).tallies ?? []) : [{ name }];
  return result.durationMs !== undefined && called.some((each) => mayChange(host, each.name));
}

function noteOnCall(host: Host, finished: Finished): string {
  const { name, args } = finished;
  if (name !== TOOL_NAME) {
    const call = clip(describeRequest({ tool: name, args }), SHOWN_CALL_CHARS);
    return `You got no result of ${call}, which may have taken effect.`;
  }
  const { calls = [], failure } = detailsOf(finished);
  if (failure)
    return `An earlier script was ended, as the client stopped waiting for it. ${failure.calls}${failure.canResume ? RESUME : ""}`;
  const made = calls
    .filter((call) => mayChange(host, call.name))
    .map((call) => `${call.name} ${call.args}: ${call.status}`);
  return `An earlier script completed, but you got no result of it. Its calls with effects: ${listSome(made, SHOWN_CALLS)}`;
}

function noteOnKill(script: Script): string | undefined {
  const made = [...script.entries]
    .filter(mayHaveActed)
    .map(({ name, subject = "", outcome }) => `${name} ${subject}: ${outcome === "done" ? "done" : "may have run"}`);
  if (made.length === 0) return undefined;
  return `An earlier script was cut off when its process ended. Its calls with effects, last first: ${listSome(made.reverse(), SHOWN_CALLS)}${isWorthResuming(script) ? RESUME : ""}`;
}

export class Unheard {
  readonly #host: Host;
  #notes: string[] = [];
  #handover: Handover | undefined;

  constructor(host: Host) {
    this.#host = host;
  }

  /** Takes in what earlier gateways left, and from now on leaves the same to the next. Call before the first script. */
  async continueFrom(handover: Handover, session: SessionView): Promise<void> {
    this.#handover = handover;
    const noted = new WeakSet<object>();
    this.#host.on("tool_call", ({ tool, scope }) => {
      if (tool.name === TOOL_NAME || !hasEffects(tool) || noted.has(scope)) return undefined;
      noted.add(scope);
      return void handover.noteEffect(this.#notes);
    });
    const left = handover.takeOver();
    if (!left) return;
    const records = new Records(session);
    const killed = (await records.failedHere()).filter(({ wasKilled }) => wasKilled).reverse();
    this.#set([...left, ...killed.flatMap((script) => noteOnKill(script) ?? [])]);
    for (const script of killed) records.noteTold(script);
  }

  add(finished: Finished): void {
    if (mayHaveChanged(this.#host, finished)) this.#set([...this.#notes, noteOnCall(this.#host, finished)]);
  }

  /** The notes to send with this result. A call with effects has either resumed already, or made that impossible. */
  take(carrier: Finished | undefined): string[] {
    const notes = this.#notes;
    if (notes.length === 0) return notes;
    this.#set([]);
    return carrier && mayHaveChanged(this.#host, carrier) ? notes.map((note) => note.replace(RESUME, "")) : notes;
  }

  close(): void {
    this.#handover?.release();
  }

  #set(notes: string[]): void {
    this.#notes = notes.slice(-MAX_NOTES);
    this.#handover?.save(this.#notes);
  }
}
