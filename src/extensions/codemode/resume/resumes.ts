// A session's journals: those of its running scripts, and the one that its last failed script left behind.
import { branchOf, type SessionView } from "../../../api/extension.ts";
import { type Limits, theLimit } from "../../../base/limits.ts";
import { type Entry, Journal } from "./journal.ts";

export const RESUME_LINE = '// @options: {"resume": true}';

interface Held {
  entries: Entry[];
  isComplete: boolean;
  /** Whether every entry has been marked stale. */
  isStale?: boolean;
  /** Where the session stood when the script began. Scripts of one turn share it. */
  turn: string | null;
}

const isOnBranch = ({ turn }: Held, session: SessionView): boolean =>
  turn === null || branchOf(session).some(({ id }) => id === turn);

export class Resumes {
  readonly #running = new Map<Journal, { turn: string | null; resumed?: Held; heldBefore?: Held }>();
  #held: Held | undefined;

  /** A journal for a script that is starting, or the reason why it cannot resume. */
  open(resume: boolean, session: SessionView | undefined, limits: Limits): Journal | string {
    const held = resume ? this.#held : undefined;
    const advice = "Check which effects already stand, and send a script for the rest without the resume option.";
    if (resume && (!held || !session || !isOnBranch(held, session))) {
      return `Cannot resume: there are no records of a failed script here, so nothing ran. ${advice}`;
    }
    if (held && !held.isComplete) {
      return `Cannot resume: the failed script's records passed ${theLimit(limits, "resumeBytes", "bytes")}, so nothing ran. ${advice}`;
    }
    if (held && this.#running.values().some(({ resumed }) => resumed === held)) {
      return "Cannot resume: another script is already resuming from the failed one, so nothing ran.";
    }
    const journal = new Journal(limits.resumeBytes, held?.entries);
    this.#running.set(journal, { turn: session?.getLeafId() ?? null, resumed: held, heldBefore: this.#held });
    return journal;
  }

  /** An effect makes every record stale, but for those of the script that caused it. */
  noteEffect(cause?: Journal): void {
    for (const journal of this.#running.keys()) if (journal !== cause) journal.disturb();
    if (!this.#held || this.#held.isStale) return;
    this.#held.isStale = true;
    for (const entry of this.#held.entries) entry.isStale = true;
  }

  /** Returns whether a next script could usefully resume from this one. */
  close(journal: Journal, hasFailed: boolean, session: SessionView | undefined): boolean {
    const { turn = null, resumed, heldBefore } = this.#running.get(journal) ?? {};
    this.#running.delete(journal);
    if (resumed === this.#held) this.#held = undefined;
    if (!hasFailed || !session) return false;
    const entries = journal.close();
    const earlier = this.#held && isOnBranch(this.#held, session) ? this.#held : undefined;
    // A script that changed nothing, such as a look at what went wrong, does not displace one that did.
    if (earlier && journal.isComplete && entries.length === 0) return false;
    // Of two failed scripts that ran together, either may be the one that is resumed, and neither's effects may be repeated.
    const sibling = earlier?.turn === turn || earlier !== heldBefore ? earlier : undefined;
    const isComplete = journal.isComplete && (sibling?.isComplete ?? true);
    this.#held = { entries: isComplete ? [...(sibling?.entries ?? []), ...entries] : [], isComplete, turn };
    return isComplete && entries.length > 0 && !entries.some(({ isStale, outcome }) => isStale && outcome !== "retry");
  }
}
