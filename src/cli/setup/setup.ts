// `codemode setup`: looks, shows the plan, asks, and then makes the edits again on the files as they are by then.
import { spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { createInterface } from "node:readline/promises";
import { lock } from "proper-lockfile";
import { inert } from "../../base/terminal.ts";
import { oneLine, plural, spelling } from "../../base/text.ts";
import { CLIENTS } from "../../core/config/clients/index.ts";
import { UsageError } from "../../core/config/text-file.ts";
import type { Invocation } from "../commands.ts";
import { commandPath } from "./gateway-entry.ts";
import { moveBack, moveIn } from "./moves.ts";
import { type Target, targetOf } from "./places.ts";
import { planBack, planIn, short } from "./plan.ts";
import { save, type Write } from "./save.ts";
import { type Candidate, check, inFolderOf, keepNamesakesTogether, survey } from "./survey.ts";

const print = (text: string): void => console.log(inert(text));

/** The answer may be piped in. With no input left, there is none. */
async function ask(question: string): Promise<boolean | undefined> {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  terminal.on("SIGINT", () => process.exit(130));
  const closed = new Promise<undefined>((resolve) => terminal.once("close", () => setImmediate(resolve, undefined)));
  const answer = await Promise.race([terminal.question(`${inert(question)} [y/N] `).catch(() => undefined), closed]);
  terminal.close();
  if (!process.stdin.isTTY || answer === undefined) console.log();
  return answer === undefined ? undefined : /^\s*y(es)?\s*$/i.test(answer);
}

async function offerSignIns({ file }: Target, candidates: Candidate[]): Promise<void> {
  for (const candidate of candidates.filter(({ needsSignIn }) => needsSignIn)) {
    if (!(await ask(`${oneLine(candidate.name)} needs a sign-in before it can move. Sign in now?`))) continue;
    await inFolderOf(candidate.place, () => {
      spawnSync(process.execPath, [commandPath(), "login", "--config", file, "--", candidate.name], {
        stdio: "inherit",
      });
      return check([candidate]);
    });
  }
}

async function carryOut({ client, file }: Target, isAgreed: boolean, edit: () => Write[], outcome: string) {
  const answer = isAgreed || (await ask("\nGo ahead?"));
  if (answer === undefined) throw new UsageError("Nothing was changed, as nobody answered. Add --yes to go ahead.");
  if (!answer) {
    print("Nothing was changed.");
    return 1;
  }
  mkdirSync(dirname(file), { recursive: true });
  // Claude Code takes this same lock while it saves its file.
  const release = await lock(file, { realpath: false, retries: { retries: 20, minTimeout: 100, maxTimeout: 500 } });
  try {
    const backups = save(edit());
    print(`\n${outcome} Restart ${client.title}.${backups.map((path) => `\nBackup: ${short(path)}`).join("")}`);
    return 0;
  } finally {
    await release();
  }
}

async function setUp(target: Target, isAgreed: boolean): Promise<number> {
  const { id, client, file } = target;
  print(`Trying the servers of ${client.title}, from ${short(file)}\n`);
  const candidates = await survey(target);
  if (!isAgreed && process.stdin.isTTY) await offerSignIns(target, candidates);
  keepNamesakesTogether(candidates);
  const moving = candidates.filter(({ stays }) => !stays);
  const writes = moveIn(target, moving);
  const plan = planIn(target, candidates, writes);
  if (plan) print(plan);
  if (writes.length === 0) {
    print(`${plan && "\n"}There is nothing to move. Servers in files that a project shares are left alone.`);
    return 0;
  }
  const outcome = moving.length
    ? `Moved ${plural(moving.length, "server")}. To go back: codemode setup ${id} --undo.`
    : "The gateway's entry is up to date.";
  return carryOut(target, isAgreed, () => moveIn(target, moving), outcome);
}

async function undo(target: Target, isAgreed: boolean): Promise<number> {
  const { writes, returns } = moveBack(target);
  if (writes.length + returns.length > 0) print(planBack(target, returns, writes));
  if (writes.length > 0) return carryOut(target, isAgreed, () => moveBack(target).writes, "The gateway is removed.");
  print(`There is nothing to move back to ${short(target.file)}.`);
  return 0;
}

export default function setup({ operands: [name = ""], options }: Invocation): Promise<number> {
  const [id, client] = [...CLIENTS].find(([id, { title }]) => [id, title].map(spelling).includes(spelling(name))) ?? [];
  if (!id || !client)
    throw new UsageError(`There is no client ${name}. Name one of ${[...CLIENTS.keys()].join(", ")}.`);
  // The servers that are being tried end when this process exits, which a signal alone would skip.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(130));
  return (options.undo ? undo : setUp)(targetOf(id, client), options.yes ?? false);
}
