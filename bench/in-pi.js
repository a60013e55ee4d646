// Ours beside Pi's built-in, each in a real Pi session of this process.
import { openPi, textIn } from "../fixtures/pi.js";
import { ROOT } from "../fixtures/scratch.js";
import { echo, tool } from "../fixtures/tools.js";
import { checked, race, table, timed, times } from "./measure.js";
import { ACTIONS, catalog, overwrites, PAGE_NOTICE, textFile, WORDS, WORKLOADS } from "./workloads.js";

async function sideBySide(options, measure, rounds) {
  const sides = [ROOT, "builtin"];
  const sessions = [];
  for (const codemode of sides) sessions.push(await openPi({ ...options?.(), codemode }));
  const [ours, builtin] = await race(
    sessions.map((pi, side) => () => measure(pi, sides[side] === "builtin")),
    { rounds },
  );
  for (const pi of sessions) await pi.close();
  return [ours, builtin, times(builtin / ours)];
}

export async function features() {
  const row = table("In Pi", "Ours, ms", "Built-in, ms", "Speed-up");
  for (const { name, options, before, script, builtin = script, expected, rounds } of WORKLOADS) {
    const measure = async (pi, isBuiltin) => {
      if (before) await pi.run(before);
      return checked(await pi.run(isBuiltin ? builtin : script), expected).ms;
    };
    row(name, ...(await sideBySide(options, measure, rounds)));
  }
  for (const size of [200, 2000]) {
    const options = () => ({ tools: catalog(size, { exposure: "codemode" }) });
    row(
      `Start a prompt with ${size.toLocaleString("en")} tools`,
      ...(await sideBySide(options, (pi) => timed(pi.offer))),
    );
  }
}

/** Ours declares the tools with the prompt. The built-in needs a script that looks for them, and a turn of the model. */
export async function briefing() {
  const row = table("Find the tools for a prompt", "Ours, ms", "Built-in, ms", "Speed-up");
  for (const size of [200, 2000]) {
    let asked = 0;
    async function measure(pi, isBuiltin) {
      // A briefing does not repeat itself, so each prompt asks for another tool.
      const [action, word] = [ACTIONS[asked % ACTIONS.length], WORDS[asked++ % WORDS.length]];
      const prompt = `Please ${action} the ${word} with id 7`;
      const script = `return describeTool((await searchTools("${prompt}"))[0].name)`;
      if (isBuiltin) return timed(async () => checked(await pi.run(script), word));
      const known = pi.session.messages.length;
      const ms = await timed(() => pi.session.prompt(prompt));
      checked({ text: JSON.stringify(pi.session.messages.slice(known)) }, `${action}_${word}`);
      return ms;
    }
    row(`Among ${size.toLocaleString("en")}`, ...(await sideBySide(() => ({ tools: catalog(size) }), measure, 5)));
  }
}

export async function undo() {
  const row = table("`/codemode undo`", "ms", "The script, ms");
  for (const files of [5, 50]) {
    const { options, script, expected } = overwrites(files);
    const pi = await openPi(options());
    async function takeBack() {
      const ms = await timed(() => pi.session.prompt("/codemode undo"));
      checked({ text: pi.session.messages.at(-1).content }, `${files} files`);
      return ms;
    }
    const [written, undone] = await race([async () => checked(await pi.run(script), expected).ms, takeBack]);
    row(`${files} files`, undone, written);
    await pi.close();
  }
}

export async function laterSession() {
  const [ours, builtin] = await race(
    [ROOT, "builtin"].map((codemode) => async () => {
      const pi = await openPi({ codemode, tools: [echo()] });
      const { ms } = checked(await pi.run("return (await tools.echo({ n: 7 })).n"), "7");
      await pi.close();
      return ms;
    }),
  );
  const row = table("A new session for each script", "Ours, ms", "Built-in, ms", "Speed-up");
  row("One call", ours, builtin, times(builtin / ours));
}

/** What our paging adds to the least that Pi's `read` needs for a whole file. */
export async function paging() {
  const byHand = tool("by_hand", undefined, {
    exposure: "direct",
    async execute(_id, _args, _signal, _onUpdate, context) {
      const pages = [];
      for (let offset = 1; offset; ) {
        const page = textIn((await context.executeTool("read", { path: "a.txt", offset })).result);
        const notice = PAGE_NOTICE.exec(page.slice(-200));
        pages.push(notice ? page.slice(0, -notice[0].length) : page);
        offset = notice && Number(notice[1]);
      }
      return { content: [{ type: "text", text: `${pages.join("\n").length}` }] };
    },
  });
  const pi = await openPi({ files: { "a.txt": textFile(10e6) }, tools: [byHand] });
  const [ours, least] = await race(
    [() => pi.run(`return (await tools.read({ path: "a.txt" })).length`), () => pi.call("by_hand", {})].map(
      (read) => async () => checked(await read(), "9999999").ms,
    ),
    { rounds: 3, warmUps: 0 },
  );
  await pi.close();
  table("Paging", "A script, ms", "`executeTool` by hand, ms", "Ratio")(
    "A file of 10 MB",
    ours,
    least,
    times(ours / least),
  );
}
