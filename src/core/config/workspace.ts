// Which project a folder belongs to.
import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

/** The folder and those above it, up to the top of its repository. Outside a repository, the folder alone. */
export function foldersUpToRoot(folder: string): string[] {
  const folders = [folder];
  for (let last = folder; !existsSync(join(last, ".git")); folders.push(last)) {
    if (dirname(last) === last) return [folder];
    last = dirname(last);
  }
  return folders;
}

/** The top of the folder's repository, which for a git worktree is the main one. */
export function projectOf(folder: string): string {
  const top = foldersUpToRoot(folder).at(-1) ?? folder;
  const git = join(top, ".git");
  const link = statSync(git, { throwIfNoEntry: false })?.isFile() ? readFileSync(git, "utf8") : "";
  return resolve(top, /^gitdir: (.*)[/\\]\.git[/\\]worktrees[/\\]/.exec(link)?.[1] ?? "");
}
