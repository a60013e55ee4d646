// One configured server through its life: known from its kept listing, started when needed, and again after it has died.
import { setImmediate as breathe } from "node:timers/promises";
import { CallFault } from "../../api/extension.ts";
import type { JsonObject } from "../../base/json.ts";
import { messageOf } from "../../base/text.ts";
import { until } from "../../base/until.ts";
import type { Connection } from "./connection.ts";
import type { Caller } from "./exchange.ts";
import { traitsOf } from "./faults.ts";
import { identityOf } from "./identity.ts";
import { KeptListing } from "./kept-listing.ts";
import { Link } from "./link.ts";
import { carriedOver, type Listing, type ServerTool, stillFits } from "./listing.ts";
import { type ReportOptions, Reports } from "./reports.ts";
import type { ServerConfig } from "./server-config.ts";

/** `idle` is known and not yet needed. `stopped` has died or could not start, and its tools are still known. */
export type ServerState = "idle" | "connecting" | "ready" | "stopped" | "failed";

export interface ServerEvents extends ReportOptions {
  onChange(): void;
  /** Whether there may be someone to answer questions. A server that is told so may refuse to act without an answer. */
  canAsk: boolean;
}

export class McpServer {
  readonly config: ServerConfig;
  readonly identity: string;
  readonly reports: Reports;
  state: ServerState;
  /** Why it is not ready, with the end of its stderr. */
  problem: string | undefined;
  /** Whether a sign-in is all that it lacks. */
  needsSignIn = false;
  listing: Listing | undefined;
  readonly #events: ServerEvents;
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
  #reported: string | undefined;
  #isStale = false;
  #isRetired = false;

  constructor(config: ServerConfig, events: ServerEvents) {
    this.config = config;
    this.identity = identityOf(config);
    this.#events = events;
    const onWarning = (message: string) => (this.#isRetired ? undefined : events.onWarning(message));
    this.reports = new Reports(config, { ...events, onWarning });
    this.#kept = "problem" in config ? undefined : new KeptListing(config, this.identity);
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
      this.reports.unsent(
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

  /** A request is sent again only when the server has forgotten the session, and so cannot have acted. */
  async #send(caller: Caller, send: (connection: Connection, isResend: boolean) => Promise<JsonObject>) {
    for (let isResend = false; ; isResend = true) {
      const link = await this.#ready(caller.signal);
      try {
        return await send(link.connection, isResend);
      } catch (error) {
        if (!traitsOf(error).isExpired) throw await this.reports.callFault(error, link.process);
        this.#expire(link);
        if (isResend) throw await this.reports.callFault(error, link.process);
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
      throw this.reports.unsent(`is not available, so the call was not sent: ${messageOf(error)}`, retryAfterMs);
    }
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
      await this.#adoptAtStart(await link.open(this.#closing.signal));
      this.#link = link;
      void link.process?.ended.then(async (how) =>
        this.#lose(started, await this.reports.explain(how, started.process)),
      );
      this.needsSignIn = false;
      this.#change("ready");
      if (this.#isStale) this.#refresh();
    } catch (error) {
      const problem = await this.reports.explain(error, link?.process);
      if (link) await this.#drop(link);
      this.needsSignIn = !!traitsOf(error).needsSignIn;
      this.#change(this.listing ? "stopped" : "failed", problem);
      throw new CallFault(problem, { ...(error instanceof CallFault && error.fault), outcome: "unsent" });
    }
  }

  #newLink(config: Exclude<ServerConfig, { problem: string }>): Link {
    let hasWarned = false;
    const link: Link = new Link(config, this.reports.secrets, {
      canAsk: this.#events.canAsk,
      onListChanged: () => this.#refresh(),
      onGap: () => (this.#isStale = true),
      onExpired: () => this.#expire(link),
      onWarning: (problem) => this.reports.warn(problem),
      onNoise: (line) => {
        if (!hasWarned) this.reports.warn("it prints text that is not MCP on stdout, which is ignored", line);
        hasWarned = true;
      },
    });
    this.#links.add(link);
    return link;
  }

  /** Only the list of a fresh start is kept. Later changes often belong to the session, such as a toolset turned on. */
  async #adoptAtStart(live: Listing): Promise<void> {
    this.#kept?.write(live);
    // With thousands of tools, each of the two steps takes a while.
    await breathe();
    this.listing = carriedOver(live, this.listing);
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
        else if (link === this.#link)
          this.reports.warn(`its tools could not be listed again: ${await this.reports.explain(error)}`);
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

  #change(state: ServerState, problem?: string): void {
    this.state = state;
    this.problem = problem;
    // Each call tries again, and the same failure is news only once.
    if (problem && problem !== this.#reported) this.reports.warn(problem);
    if (state !== "connecting") this.#reported = problem;
    this.#events.onChange();
  }
}
