// `write`: a reader sees the old file or the new, and a failure leaves the old.
import { access, constants, mkdir, stat } from "node:fs/promises";
import { dirname, relative, sep } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { confine } from "./confinement.ts";

export interface WriteArgs {
  path: string;
  content: string;
}

export async function write({ path, content }: WriteArgs, cwd: string, sessionFile?: string): Promise<void> {
  const real = confine(cwd, path);
  // Git runs what its hooks and its config name. Some file systems ignore case, and dots or spaces at a name's end.
  if (
    relative(confine(cwd), real)
      .split(sep)
      .some((name) => /^\.git[. ]*$/i.test(name))
  )
    throw new Error(`${path} is in .git, where a file can make git run commands, so write does not go there`);
  const old = await stat(real).catch(() => undefined);
  if ((old && !old.isFile()) || path.endsWith("/")) throw new Error(`${path} is not a file`);
  const session = old && sessionFile && (await stat(sessionFile).catch(() => undefined));
  if (session && session.ino === old.ino && session.dev === old.dev)
    throw new Error(`${path} is this run's session file, and writing it would lose the session. Use another name.`);
  // A rename would replace even a file that is marked read-only.
  await (old ? access(real, constants.W_OK) : mkdir(dirname(real), { recursive: true }));
  await writeFileAtomic(real, content, { fsync: false });
}
