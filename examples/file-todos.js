/// <reference path="../globals.d.ts" />
// Opens a GitHub issue for each `TODO:` comment, and writes its number into the comment. Needs a server named github.
//   codemode run file-todos.js --arg repo=OWNER/NAME --write --allow 'mcp__github__issue_write' --session todos.jsonl
// If it fails half-way, add --resume: the issues that it has opened are not opened again.
const [owner, repo] = input.repo?.split("/") ?? [];
if (!owner || !repo) {
  console.error("Name the repository: --arg repo=OWNER/NAME");
  exit(2);
}

const rows = await tools.grep({ pattern: "(//|#) TODO: \\S", glob: input.glob ?? "!*.md" });
const paths = new Set(Array.from(rows.matchAll(/^(.+?):\d+: /gm), ([, path]) => path));
console.error(`${paths.size} files have TODOs without an issue`);

for (const path of paths) {
  const lines = (await tools.read({ path })).split("\n");
  for (const [index, line] of lines.entries()) {
    const [, title] = /(?:\/\/|#) TODO: (\S.*)/.exec(line) ?? [];
    if (!title) continue;
    const body = `From \`${path}\`, line ${index + 1}.`;
    const { url } = (await tools.github.issue_write({ method: "create", owner, repo, title, body })).json();
    lines[index] = line.replace("TODO:", `TODO(#${url.split("/").at(-1)}):`);
    text(`${url} ${title}`);
  }
  await tools.write({ path, content: lines.join("\n") });
}
