// What may run unasked: harmless tools, the patterns of `allow`, and what the person has granted for the session or for good.
import { nameFor, OwnFiles } from "../base/own-files.ts";
import { spelling } from "../base/text.ts";
import { wildcardPattern } from "../base/wildcard.ts";
import type { HostTool } from "./registry.ts";

export interface LastingGrant {
  tool: string;
  server: string;
  grantedAt: string;
}

/** Tool names hold `_` where a server's own name has other punctuation. */
export function toolPattern(pattern: string): (name: string) => boolean {
  const matches = wildcardPattern(pattern.trim().replace(/[^\p{ID_Continue}*]/gu, "_"));
  return (name) => matches(name.replace(/\P{ID_Continue}/gu, "_"));
}

/** Each is a file that is read when it is needed, so processes lose none of each other's, and a removal holds at once. */
export class LastingGrants {
  readonly #files = new OwnFiles<LastingGrant>({ name: "grants", version: 1 });

  has({ origin }: HostTool): boolean {
    return !!origin && !!this.#files.read(nameFor(origin.identity, origin.tool));
  }

  add({ name, origin }: HostTool): void {
    if (!origin) return;
    const grant = { tool: name, server: origin.server, grantedAt: new Date().toISOString() };
    this.#files.write(nameFor(origin.identity, origin.tool), grant);
  }

  list(): (LastingGrant & { remove(): void })[] {
    return this.#files
      .names()
      .flatMap((name) => {
        const grant = this.#files.read(name);
        return typeof grant?.tool === "string" ? { ...grant, remove: () => this.#files.remove(name) } : [];
      })
      .sort((a, b) => (a.tool < b.tool ? -1 : 1));
  }
}

export class Grants {
  /** By definition rather than by name, so that a grant ends when a server changes the tool. */
  readonly session = new WeakSet<HostTool>();
  readonly lasting = new LastingGrants();
  #rules: ((tool: HostTool) => boolean)[] = [];
  #coversAll = false;

  get coversAll(): boolean {
    return this.#coversAll;
  }

  /** Replaces the patterns. */
  allow(patterns: readonly string[]): void {
    this.#coversAll = patterns.includes("*");
    this.#rules = patterns.map((pattern) => {
      if (!pattern.includes("*") && spelling(pattern) === "readonly")
        return ({ annotations }) => annotations?.readOnlyHint === true;
      const matches = toolPattern(pattern);
      // A provider may have needed another name for the tool than its server's.
      return ({ name, namespace, origin, exposure }) =>
        matches(name) || (exposure === "model-only" && !!origin && matches(`${namespace?.name}__${origin.tool}`));
    });
  }

  covers(tool: HostTool): boolean {
    if (tool.isHarmless || this.#coversAll || this.session.has(tool)) return true;
    return this.#rules.some((rule) => rule(tool)) || this.lasting.has(tool);
  }
}
