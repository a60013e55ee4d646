// The entries of a branch's failed scripts, as one script that resumes finds them.
import { setTimeout as sleep } from "node:timers/promises";
import { inSlices } from "../../../base/slices.ts";
import { type Entry, isStale, mayHaveActed, type Script } from "./entry.ts";

/** A script that has reached no record for this long is taken to wait for something else. */
const QUIET_MS = 30;

interface Found {
  entry: Entry;
  script: Script;
}

/** Of calls alike, a finished one goes first: if a retry worked, the attempt before it must not run again. */
const RANKS = { done: 0, unknown: 2, refused: 3, unsent: 3 };
const rankOf = ({ entry, script }: Found): number => RANKS[entry.outcome] || (isStale(entry, script) ? 1 : 0);

const nextLast = (a: Found, b: Found): number =>
  rankOf(b) - rankOf(a) || a.script.begunAt - b.script.begunAt || b.entry.order - a.entry.order;

function addTo<Key>(lists: Map<Key, Found[]>, key: Key, found: Found): void {
  if (!lists.get(key)?.push(found)) lists.set(key, [found]);
}

export class Inheritance {
  /** Newest first. */
  readonly scripts: Script[];
  /** When the scripts' effects ran. */
  readonly spans: Entry["span"][] = [];
  /** With the next to take last. */
  readonly #byKey = new Map<string, Found[]>();
  readonly #byTimelessKey = new Map<string, Found[]>();
  readonly #effectsByName = new Map<string, Found[]>();
  readonly #reached = new Set<Entry>();
  /** Scripts whose stale reads were run again. What they did with the old data, this one may do with the new. */
  readonly #reread = new Set<Script>();

  static async of(scripts: Script[]): Promise<Inheritance> {
    const inheritance = new Inheritance(scripts);
    for (const script of scripts) await inheritance.#index(script);
    for (const lists of [inheritance.#byKey, inheritance.#byTimelessKey])
      await inSlices(lists.values(), (list) => list.sort(nextLast));
    return inheritance;
  }

  private constructor(scripts: Script[]) {
    this.scripts = scripts;
    for (const script of scripts) script.isClaimed = true;
  }

  /** The entry for this call, or why the call can be neither reused nor sent. */
  take(call: Entry): Found | "unknown" | "stale" | "alike" | undefined {
    const found =
      this.#next(this.#byKey.get(call.key)) ??
      (call.timelessKey ? this.#next(this.#byTimelessKey.get(call.timelessKey)) : undefined);
    if (!found) return call.hasEffects && this.#hasLookalike(call) ? "alike" : undefined;
    const { entry, script } = found;
    const isOutdated = entry.outcome === "done" && isStale(entry, script);
    const isOvertaken = script === this.scripts[0] && entry.order <= script.staleUpTo;
    if (isOutdated && (entry.hasEffects || isOvertaken)) return "stale";
    this.#reached.add(entry);
    if (isOutdated) return void this.#reread.add(script);
    return entry.outcome === "unknown" ? "unknown" : found;
  }

  /** Waits while the script is still reaching records. An effect that ended meanwhile would make the rest stale. */
  async caughtUp(): Promise<void> {
    for (let reached = -1; reached < this.#reached.size; await sleep(QUIET_MS)) reached = this.#reached.size;
  }

  release(): Script[] {
    for (const script of this.scripts) script.isClaimed = false;
    return this.scripts;
  }

  /** Leaves out the reads after the script's last effect, which run again. */
  #index(script: Script): Promise<void> {
    const { entries } = script;
    const lastEffect = entries.values().reduce((last, each) => Math.max(last, mayHaveActed(each) ? each.order : 0), 0);
    return inSlices(entries, (entry) => {
      if (entry.hasEffects && entry.outcome !== "unsent") this.spans.push(entry.span);
      if (!entry.hasEffects && !entry.wasReused && entry.order > lastEffect) return;
      if (entry.wasRepeated && script !== this.scripts[0]) return;
      const found = { entry, script };
      addTo(this.#byKey, entry.key, found);
      if (entry.timelessKey) addTo(this.#byTimelessKey, entry.timelessKey, found);
      if (mayHaveActed(entry)) addTo(this.#effectsByName, entry.name, found);
    });
  }

  /** An unknown entry stays, so that a script which tries the call again gets the same answer. */
  #next(list: Found[] = []): Found | undefined {
    const isSpent = ({ entry }: Found) => this.#reached.has(entry) && entry.outcome !== "unknown";
    while (list.length > 0 && isSpent(list.at(-1) as Found)) list.pop();
    return list.at(-1);
  }

  #hasLookalike({ name, timelessKey }: Entry): boolean {
    if (!timelessKey && this.#reread.size === 0) return false;
    const unreached = this.#effectsByName.get(name)?.filter(({ entry }) => !this.#reached.has(entry)) ?? [];
    this.#effectsByName.set(name, unreached);
    return unreached.some(({ entry, script }) => (timelessKey && entry.timelessKey) || this.#reread.has(script));
  }
}
