// What a gateway on stdio leaves to the one that its client starts next, in the same folder and with the same config:
// its records for resume, and what the model has yet to hear. The store and grants end with it.
import { renameSync, statSync, utimesSync } from "node:fs";
import { hostname } from "node:os";
import { join, resolve } from "node:path";
import type { SessionView } from "../../api/extension.ts";
import { DAY_MS, nameFor, OwnFiles } from "../../base/own-files.ts";
import type { Config } from "../../core/config/config.ts";
import { RecordFiles } from "../../extensions/codemode/resume/record-files.ts";

const KIND = { name: "handovers", version: 1, bounds: { bytes: 64 * 2 ** 20, ageMs: 30 * DAY_MS } };
/** The owner of a file whose gateway has ended in good order. */
const NOBODY = 0;

interface Left {
  /** A config is the same if its files are, or its servers. */
  configs: string[];
  unheard: string[];
}

const namesOf = ({ path, servers }: Config): string[] => [
  nameFor(resolve(path)),
  nameFor(servers.map((server) => ({ ...server, inherited: undefined }))),
];

function isRunning(pid: number): boolean {
  try {
    return pid !== NOBODY && process.kill(pid, 0);
  } catch (error) {
    return Object(error).code !== "ESRCH";
  }
}

/**
 * A file is named by its place, its session and the process that owns it, and is dated at the last script with effects.
 * A file that cannot be written costs only the handover: a resume then finds no records, and runs nothing.
 */
export class Handover {
  readonly #files = new OwnFiles<Left>(KIND);
  readonly #sessionId: string;
  readonly #place: string;
  readonly #config: () => Config;
  #lastEffectAt: Date | undefined;

  constructor(session: SessionView, client: string | undefined, config: () => Config) {
    this.#sessionId = session.getSessionId();
    this.#place = nameFor(hostname(), process.cwd(), client);
    this.#config = config;
  }

  /** Moves the records of the gateways before this one to its session, and gives their notes. Nothing if there are neither. */
  takeOver(): string[] | undefined {
    const configs = namesOf(this.#config());
    let unheard: string[] | undefined;
    for (const name of this.#files.names(this.#place)) {
      const [, sessionId = "", pid] = name.split("_");
      const left = isRunning(Number(pid)) ? undefined : this.#files.read(name);
      try {
        // One that was still at work when this one started belongs to another window of the client.
        if (!left || statSync(this.#pathOf(name)).mtimeMs > performance.timeOrigin) continue;
        if (!left.configs.some((config) => configs.includes(config))) continue;
        // Of gateways that start together, only one succeeds in this.
        const claimed = this.#nameOf(sessionId, process.pid);
        renameSync(this.#pathOf(name), this.#pathOf(claimed));
        if (new RecordFiles(sessionId).moveTo(this.#sessionId) + left.unheard.length > 0) {
          unheard = [...(unheard ?? []), ...left.unheard];
          this.noteEffect(unheard);
        }
        this.#files.remove(claimed);
      } catch {}
    }
    return unheard;
  }

  /** Call before a script's first effect. A gateway that only reads leaves nothing. */
  noteEffect(unheard: string[]): void {
    this.#lastEffectAt = new Date();
    if (!this.#stamp()) this.save(unheard);
  }

  save(unheard: string[]): void {
    if (!this.#lastEffectAt) return;
    try {
      this.#files.write(this.#nameOf(), { configs: namesOf(this.#config()), unheard });
      this.#stamp();
    } catch {}
  }

  /** The next gateway need not wait until this one's servers have stopped. */
  release(): void {
    try {
      renameSync(this.#pathOf(this.#nameOf()), this.#pathOf(this.#nameOf(this.#sessionId, NOBODY)));
    } catch {}
  }

  #stamp(): boolean {
    try {
      utimesSync(this.#pathOf(this.#nameOf()), new Date(), this.#lastEffectAt ?? 0);
      return true;
    } catch {
      return false;
    }
  }

  #nameOf(sessionId = this.#sessionId, pid = process.pid): string {
    return [this.#place, sessionId, pid].join("_");
  }

  #pathOf(name: string): string {
    return join(this.#files.folder, `${name}.json`);
  }
}
