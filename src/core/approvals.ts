// A client approves `codemode` as a whole, so each call inside a script is judged here.
// Each script has one question open at a time, and no script waits for another's.
import { setTimeout as sleep } from "node:timers/promises";
import pLimit, { type LimitFunction } from "p-limit";
import { clip, messageOf, oneLine } from "../base/text.ts";
import { until } from "../base/until.ts";
import type { Approver, AskedCall, Decision, Grant } from "./approval-request.ts";
import { Grants } from "./grants.ts";
import type { ToolCallEvent } from "./pipeline.ts";
import type { HostTool } from "./registry.ts";

/** Calls that a script makes together reach the host one by one. They have all come when none has for this long. */
const GATHER_MS = 30;
const MOST_GATHERS = 10;
const FAILURE_CHARS = 200;

export interface ApprovalOptions {
  /** Patterns of tool names that run unasked, where `*` is any characters, or `read-only` for the tools marked so. */
  allow?: readonly string[];
  /** Whether a yes for the session is kept. It is not where one host serves many people. */
  keepsGrants?: boolean;
  /** Where a refusal says to add the pattern. */
  configName?: string;
  onWarning?(message: string): void;
}

interface Waiting {
  event: ToolCallEvent;
  /** Set by the first question that includes the call. */
  verdict?: { refusal?: string };
}

interface Script {
  granted: Set<HostTool>;
  waiting: Set<Waiting>;
  inTurn: LimitFunction;
}

const askedCall = ({ event }: Waiting): AskedCall => ({
  id: event.toolCallId,
  tool: event.tool.name,
  args: event.input,
});

export class Approvals {
  readonly #grants = new Grants();
  readonly #scripts = new WeakMap<object, Script>();
  #options: ApprovalOptions = {};

  configure(options: ApprovalOptions): void {
    this.#options = options;
    this.#grants.allow(options.allow ?? []);
  }

  get allowsAll(): boolean {
    return this.#grants.coversAll;
  }

  /** Why a call of this tool is refused when there is nobody to ask, if it is. */
  refusalOf(tool: HostTool): string | undefined {
    if (this.#grants.covers(tool)) return undefined;
    return `${tool.name} needs a grant, and there is nobody to ask. The user can ${this.#advice(tool)}`;
  }

  /** Gives the reason why the call may not run, if there is one. */
  async judge(event: ToolCallEvent): Promise<string | undefined> {
    const { tool, scope, approver, signal } = event;
    if (!approver) return this.refusalOf(tool);
    const script = this.#scripts.get(scope) ?? { granted: new Set(), waiting: new Set(), inTurn: pLimit(1) };
    this.#scripts.set(scope, script);
    if (this.#covers(script, tool)) return undefined;
    const call: Waiting = { event };
    script.waiting.add(call);
    const judged = script.inTurn(async () => {
      if (this.#isOpen(script, call)) await this.#ask(script, call, approver);
      script.waiting.delete(call);
    });
    // A call that is cancelled ends at once, whatever the approver does, so that its script knows that it never ran.
    await until(signal, judged);
    return call.verdict?.refusal;
  }

  #covers({ granted }: Script, tool: HostTool): boolean {
    return granted.has(tool) || this.#grants.covers(tool);
  }

  #isOpen(script: Script, { event, verdict }: Waiting): boolean {
    return !verdict && !event.signal.aborted && !this.#covers(script, event.tool);
  }

  async #ask(script: Script, first: Waiting, approver: Approver): Promise<void> {
    const { signal } = first.event;
    const choices = this.#choicesFor(first.event);
    let asked = [first];
    const gather = async () => {
      for (let [seen, left] = [0, MOST_GATHERS]; seen !== script.waiting.size && left > 0; left--) {
        seen = script.waiting.size;
        await sleep(GATHER_MS, undefined, { signal });
      }
      asked = [...script.waiting].filter((call) => call === first || this.#isOpen(script, call));
      return asked.map(askedCall);
    };
    let decision: Decision = "refuse";
    let failure: string | undefined;
    try {
      decision = await approver({ ...askedCall(first), signal, choices, gather });
    } catch (error) {
      failure = clip(oneLine(messageOf(error)), FAILURE_CHARS);
    }
    // The question was withdrawn, so the calls that still wait get a new one.
    if (signal.aborted) return;
    const isYes = ["once", "script", "session", "always"].includes(decision);
    for (const call of asked) call.verdict = isYes ? {} : { refusal: this.#refusal(call.event.tool, failure) };
    if (decision === "refuse" || !choices.includes(decision)) return;
    for (const tool of new Set(asked.map(({ event }) => event.tool))) this.#keep(script, tool, decision);
  }

  #choicesFor({ tool, parentToolCallId }: ToolCallEvent): Grant[] {
    const { keepsGrants = true } = this.#options;
    const can = { once: true, script: parentToolCallId !== undefined, session: keepsGrants, always: !!tool.origin };
    return (Object.keys(can) as Grant[]).filter((grant) => can[grant]);
  }

  #keep(script: Script, tool: HostTool, grant: Grant): void {
    if (grant !== "once") script.granted.add(tool);
    if (grant === "session") this.#grants.session.add(tool);
    try {
      if (grant === "always") this.#grants.lasting.add(tool);
    } catch (error) {
      this.#options.onWarning?.(`The grant for ${tool.name} could not be saved: ${messageOf(error)}`);
    }
  }

  #refusal(tool: HostTool, failure: string | undefined): string {
    const what = failure
      ? `${tool.name} did not run, as the user could not be asked: ${failure.replace(/\.$/, "")}.`
      : `The user refused ${tool.name}, so it did not run.`;
    // A client may decline by itself, without showing the question.
    return `${what} To have it run unasked, the user can ${this.#advice(tool)}`;
  }

  #advice({ name }: HostTool): string {
    const { configName = "the config" } = this.#options;
    const key = /\.toml$/i.test(configName) ? "allow =" : '"allow":';
    return `add ${key} ["${name}"] to ${configName}, or pass --allow ${name}`;
  }
}
