// The entries of a branch's failed scripts, as one script that resumes finds them.
import { type Entry, isStale, mayHaveActed, type Script } from "./entry.ts";

interface Found {
  entry: Entry;
  script: Script;
}

const claimed = new WeakSet<Script>();

/** Of calls alike, a finished one goes first: if a retry worked, the attempt before it must not run again. */
const RANKS = { done: 0, unknown: 2, refused: 3, unsent: 3 };
const rankOf = ({ entry, script }: Found): number => RANKS[entry.outcome] || (isStale(entry, script) ? 1 : 0);

/** Without the reads after its last effect, which run again. */
function entriesOf(script: Script): Found[] {
  const entries = [...script.entries];
  const lastEffect = entries.filter(mayHaveActed).reduce((last, { order }) => Math.max(last, order), 0);
  const isKept = ({ hasEffects, wasReused, order }: Entry) => hasEffects || wasReused || order < lastEffect;
  return entries.filter(isKept).map((entry) => ({ entry, script }));
}

export class Inheritance {
  /** Newest first. */
  readonly scripts: Script[];
  /** By key, with the next to take last. */
  readonly #byKey: Map<string, Found[]>;
  readonly #byTimelessKey: Map<string | undefined, Found[]>;
  readonly #effectsByName: Map<string, Found[]>;
  readonly #reached = new Set<Entry>();
  /** Earlier scripts whose stale reads were run again. What they did with the old data, this one may do with the new. */
  readonly #reread = new Set<Script>();

  static isClaimed(script: Script): boolean {
    return claimed.has(script);
  }

  constructor(scripts: Script[]) {
    const all = scripts
      .flatMap(entriesOf)
      .filter(({ entry, script }) => script === scripts[0] || !entry.wasRepeated)
      .sort((a, b) => rankOf(a) - rankOf(b))
      .reverse();
    const effects = all.filter(({ entry }) => mayHaveActed(entry));
    this.scripts = scripts;
    this.#byKey = Map.groupBy(all, ({ entry }) => entry.key);
    this.#byTimelessKey = Map.groupBy(all, ({ entry }) => entry.timelessKey);
    this.#effectsByName = Map.groupBy(effects, ({ entry }) => entry.name);
    for (const script of scripts) claimed.add(script);
  }

  get effects(): Entry[] {
    return this.scripts.flatMap(({ entries }) =>
      [...entries].filter(({ hasEffects, outcome }) => hasEffects && outcome !== "unsent"),
    );
  }

  /** The entry for this call, or why the call can be neither reused nor sent. */
  take(call: Entry): Found | "unknown" | "stale" | "alike" | undefined {
    const found =
      this.#next(this.#byKey.get(call.key)) ??
      (call.timelessKey ? this.#next(this.#byTimelessKey.get(call.timelessKey)) : undefined);
    if (!found) return call.hasEffects && this.#hasLookalike(call) ? "alike" : undefined;
    const { entry, script } = found;
    const isOutdated = entry.outcome === "done" && isStale(entry, script);
    if (isOutdated && (entry.hasEffects || script === this.scripts[0])) return "stale";
    this.#reached.add(entry);
    if (isOutdated) return void this.#reread.add(script);
    return entry.outcome === "unknown" ? "unknown" : found;
  }

  release(): Script[] {
    for (const script of this.scripts) claimed.delete(script);
    return this.scripts;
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
