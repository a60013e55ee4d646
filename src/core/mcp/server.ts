// One configured server through its life: known from its kept listing, started when needed, and again after it has died.
import { CallFault } from "../../api/extension.ts";
import type { JsonObject } from "../../base/json.ts";
import { inert } from "../../base/terminal.ts";
import { clip, messageOf, oneLine, tail } from "../../base/text.ts";
import type { Connection } from "./connection.ts";
import { type Caller, until } from "./exchange.ts";
import { ServerFault, traitsOf, withCause } from "./faults.ts";
import { identityOf } from "./identity.ts";
import { KeptListing } from "./kept-listing.ts";
import { Link } from "./link.ts";
import { carriedOver, type Listing, type ServerTool, stillFits } from "./listing.ts";
import { Secrets } from "./secrets.ts";
import type { ServerConfig } from "./server-config.ts";

const SHOWN_CHARS = { problem: 500, stderr: 600, noise: 200 };

/** `idle` is known and not yet needed. `stopped` has died or could not start, and its tools are still known. */
export type ServerState = "idle" | "connecting" | "ready" | "stopped" | "failed";

export interface ServerEvents {
  onChange(): void;
  onWarning(message: string): void;
  /** The command that signs in to a server. */
  loginHint(name: string): string;
}

export class McpServer {
  readonly config: ServerConfig;
  readonly identity: string;
  state: ServerState;
  /** Why it is not ready, with the end of its stderr. */
  problem: string | undefined;
  /** Whether a sign-in is all that it lacks. */
  needsSignIn = false;
  listing: Listing | undefined;
  readonly #events: ServerEvents;
  readonly #secrets = new Secrets();
  readonly #closing = new AbortController();
  readonly #kept: KeptListing | undefined;
  /** The listing as it was read from disk, and the tools that the first start then showed. */
  readonly #remembered: Listing | undefined;
  #firstLive: readonly ServerTool[] | undefined;
  /** Every link that is not closed. One that was replaced lives on until its calls have their answers. */
  readonly #links = new Set<Link>();
  #link: Link | undefined;
  #connecting: Promise<void> | undefined;
  #refreshing: Promise<void> | undefined;
  #isStale = false;
  #isRetired = false;

  constructor(config: ServerConfig, events: ServerEvents) {
    this.config = config;
    this.identity = identityOf(config);
    this.#events = events;
    this.#secrets.add(config.secrets ?? []);
    this.#kept = "problem" in config ? undefined : new KeptListing(config);
    this.listing = this.#kept?.read();
    this.#remembered = this.listing;
    this.state = this.listing ? "idle" : "connecting";
  }

  /** Whether its tools are still only those that were kept. */
  get isUnchecked(): boolean {
    return !!this.#remembered && !this.#firstLive;
  }

  /** Resolves when it is ready, starting it if need be, and rejects with the problem. */
  connect(): Promise<void> {
    if (this.#link) return Promise.resolve();
    this.#connecting ??= this.#start().finally(() => {
      this.#connecting = undefined;
    });
    return this.#connecting;
  }

  /** `among`, when given, is the list that the tool came from, and any change to that voids it. */
  call(tool: ServerTool, args: JsonObject, caller: Caller, among?: readonly ServerTool[]): Promise<JsonObject> {
    const liveTool = (isResend: boolean) => {
      const { tools = [] } = this.listing ?? {};
      const remembered = this.#remembered?.tools;
      const list = among === remembered ? (this.#firstLive ?? among) : among;
      if (among && list !== tools && !isResend) return undefined;
      if (tools.includes(tool)) return tool;
      // A server may well have been updated since its tools were kept, in ways that do not touch this call.
      const live = remembered?.includes(tool) && this.#firstLive?.find(({ name }) => name === tool.name);
      return live && tools.includes(live) && stillFits(args, tool, live) ? live : undefined;
    };
    const voided = () =>
      this.#unsent(
        `has stopped, reconnected or changed ${tool.name} since this script began, so the call was not sent. A new script gets its current tools.`,
      );
    if (!liveTool(false)) return Promise.reject(voided());
    return this.#send(caller, (connection, isResend) => {
      const live = liveTool(isResend);
      return live ? connection.callTool(live, args, caller) : Promise.reject(voided());
    });
  }

  /** Any other request, such as for a resource or a prompt. */
  request(method: string, params: JsonObject, caller: Caller): Promise<JsonObject> {
    return this.#send(caller, (connection) => connection.request(method, params, caller));
  }

  /** Takes no more calls, and closes once those under way have ended. */
  async retire(): Promise<void> {
    this.#isRetired = true;
    // Stops a start or a listing, and no call.
    this.#closing.abort();
    await Promise.all(Array.from(this.#links, (link) => link.connection?.idle()));
    await this.close();
  }

  async close(): Promise<void> {
    this.#isRetired = true;
    this.#closing.abort();
    await this.#connecting?.catch(() => {});
    await Promise.all(Array.from(this.#links, (link) => link.close()));
  }

  warn(problem: string): void {
    if (!this.#isRetired) this.#events.onWarning(`Server ${this.config.name}: ${this.#shown(problem)}`);
  }

  /** A request is sent again only when the server has forgotten the session, and so cannot have acted. */
  async #send(caller: Caller, send: (connection: Connection, isResend: boolean) => Promise<JsonObject>) {
    for (let isResend = false; ; isResend = true) {
      const link = await this.#ready(caller.signal);
      try {
        return await send(link.connection, isResend);
      } catch (error) {
        if (!traitsOf(error).isExpired) throw await this.#callFault(error, link);
        this.#expire(link);
        if (isResend) throw await this.#callFault(error, link);
      }
    }
  }

  async #ready(signal: AbortSignal | undefined): Promise<Link> {
    try {
      if (this.#isStale) this.#refresh();
      if (this.#refreshing) await until(signal, this.#refreshing);
      if (!this.#link && !this.#isRetired) await until(signal, this.connect());
      signal?.throwIfAborted();
      if (this.#isRetired) throw new Error("it was closed, or its entry in the config has changed");
      if (!this.#link) throw new Error(this.problem ?? "it ended its session at once");
      return this.#link;
    } catch (error) {
      const { retryAfterMs } = error instanceof CallFault ? error.fault : {};
      throw this.#unsent(`is not available, so the call was not sent: ${messageOf(error)}`, retryAfterMs);
    }
  }

  #unsent(what: string, retryAfterMs?: number | null): CallFault {
    return new CallFault(`The server ${this.config.name} ${what}`, { outcome: "unsent", retryAfterMs });
  }

  async #callFault(error: unknown, link: Link): Promise<CallFault> {
    if (error instanceof CallFault && !(error instanceof ServerFault)) return error;
    const fault = error instanceof ServerFault ? error.fault : { outcome: "unknown" as const };
    // What the server itself answered is the tool's own error, and stays whole.
    const traits = traitsOf(error);
    if (fault.outcome === "refused" && traits.code !== undefined && !traits.status) return error as ServerFault;
    const what = {
      unsent: "could not be reached, so the call was not sent",
      refused: "refused the call",
      unknown: "did not finish the call, which may have taken effect",
    }[fault.outcome];
    return new ServerFault(
      `The server ${this.config.name} ${what}: ${await this.#explain(error, link)}`,
      fault,
      traits,
    );
  }

  async #start(): Promise<void> {
    const { config } = this;
    if (this.state === "failed") this.#change("connecting");
    let link: Link | undefined;
    try {
      if ("problem" in config) throw new Error(config.problem);
      const started = this.#newLink(config);
      link = started;
      this.#isStale = false;
      this.#adoptAtStart(await link.open(this.#closing.signal));
      this.#link = link;
      void link.process?.ended.then(async (how) => this.#lose(started, await this.#explain(how, started)));
      this.needsSignIn = false;
      this.#change("ready");
      if (this.#isStale) this.#refresh();
    } catch (error) {
      const problem = await this.#explain(error, link);
      if (link) await this.#drop(link);
      this.needsSignIn = !!traitsOf(error).needsSignIn;
      this.#change(this.listing ? "stopped" : "failed", problem);
      throw new CallFault(problem, { ...(error instanceof CallFault && error.fault), outcome: "unsent" });
    }
  }

  #newLink(config: Exclude<ServerConfig, { problem: string }>): Link {
    let hasWarned = false;
    const link: Link = new Link(config, this.#secrets, {
      onListChanged: () => this.#refresh(),
      onGap: () => (this.#isStale = true),
      onExpired: () => this.#expire(link),
      onWarning: (problem) => this.warn(problem),
      onNoise: (line) => {
        const noise = () => clip(oneLine(this.#shown(line)), SHOWN_CHARS.noise);
        if (!hasWarned) this.warn(`it prints text that is not MCP on stdout, which is ignored: ${noise()}`);
        hasWarned = true;
      },
    });
    this.#links.add(link);
    return link;
  }

  /** Only the list of a fresh start is kept. Later changes often belong to the session, such as a toolset turned on. */
  #adoptAtStart(live: Listing): void {
    this.listing = carriedOver(live, this.listing);
    this.#kept?.write(this.listing);
    this.#firstLive ??= this.listing.tools;
  }

  /** Lists again. Calls wait for that, and changes that are announced meanwhile share one more round. */
  #refresh(): void {
    this.#isStale = true;
    const link = this.#link;
    if (!link || this.#refreshing) return;
    this.#isStale = false;
    this.#refreshing = link.connection
      .list(this.#closing.signal)
      .then((live) => {
        const before = this.listing;
        if (link === this.#link) this.listing = carriedOver(live, before);
        if (this.listing !== before) this.#events.onChange();
        return this.#isStale;
      })
      .catch(async (error) => {
        if (traitsOf(error).isExpired) this.#expire(link);
        else if (link === this.#link) this.warn(`its tools could not be listed again: ${await this.#explain(error)}`);
        this.#isStale = true;
        return false;
      })
      .then((isDue) => {
        this.#refreshing = undefined;
        if (isDue) this.#refresh();
      });
  }

  /** The next call opens a new session. Each tool stays valid if it is then as it was. */
  #expire(link: Link): void {
    if (link !== this.#link) return;
    this.#link = undefined;
    void link.connection.idle().then(() => this.#drop(link));
    this.listing = this.listing && { ...this.listing, tools: [...this.listing.tools] };
    this.#change("idle");
  }

  /** Its state died with it. Copies void what scripts and grants hold, and stay listed for the call that starts it again. */
  #lose(link: Link, problem: string): void {
    this.#link = undefined;
    void this.#drop(link);
    this.listing = this.listing && { ...this.listing, tools: this.listing.tools.map((tool) => ({ ...tool })) };
    this.#change("stopped", problem);
  }

  async #drop(link: Link): Promise<void> {
    await link.close();
    this.#links.delete(link);
  }

  async #explain(error: unknown, { process }: Partial<Link> = {}): Promise<string> {
    const isGone = /CONNECTION_CLOSED|NOT_CONNECTED/.test(Object(error).code);
    const reason = clip(this.#shown((isGone && (await process?.ended)) || withCause(error)), SHOWN_CHARS.problem);
    if (traitsOf(error).needsSignIn) return `${reason}. Run: ${this.#events.loginHint(this.config.name)}`;
    const stderr = tail(this.#shown(process?.stderr ?? "").trim(), SHOWN_CHARS.stderr);
    return reason + (stderr ? `. Its stderr ends:\n${stderr}` : "");
  }

  #shown(text: string): string {
    return inert(this.#secrets.mask(text));
  }

  #change(state: ServerState, problem?: string): void {
    this.state = state;
    this.problem = problem;
    if (problem) this.warn(problem);
    this.#events.onChange();
  }
}
