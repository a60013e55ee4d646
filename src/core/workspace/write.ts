// `write`: a reader sees the old file or the new, and a failure leaves the old.
import { randomUUID } from "node:crypto";
import { access, chmod, chown, constants, mkdir, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join, relative, sep } from "node:path";
import { confine } from "./confinement.ts";

export interface WriteArgs {
  path: string;
  content: string;
}

export async function write({ path, content }: WriteArgs, cwd: string): Promise<void> {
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
  // A rename would replace even a file that is marked read-only.
  await (old ? access(real, constants.W_OK) : mkdir(dirname(real), { recursive: true }));
  const draft = join(dirname(real), `.codemode-${randomUUID()}.tmp`);
  try {
    await writeFile(draft, content, { flag: "wx", mode: old && 0o600 });
    // Only root may give a file away.
    if (old) await chown(draft, old.uid, old.gid).catch(() => {});
    if (old) await chmod(draft, old.mode);
    await rename(draft, real);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
}
