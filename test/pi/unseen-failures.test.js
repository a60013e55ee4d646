// A call with effects that failed in its result is reported unless the script looked.
import { expect, test } from "vitest";
import { pi } from "../support/hosts.js";

const FAILING = `tools.bash({ command: "echo no; exit 3" })`;

test.each([
  [`await ${FAILING}; return "pushed"`, 1],
  [`await ${FAILING}`, 1],
  [`text("pushing"); await ${FAILING}`, 1],
  [`text("pushing"); await Promise.all([${FAILING}, ${FAILING}])`, 2],
  [`return await ${FAILING}`, undefined],
  [`text(await ${FAILING})`, undefined],
  [`(await ${FAILING}).exit_code`, undefined],
  [`[1].map(async () => text((await ${FAILING}).output))`, undefined],
])("%s leaves %s unseen", async (script, unseen) => {
  const result = await (await pi()).run(script);
  expect([result.details.unseenFailures, result.text.includes("never checked")]).toEqual([unseen, !!unseen]);
});

test("a field that a command's result cannot have is reported with the real shape", async () => {
  const { run } = await pi();
  const start = `const r = await tools.bash({ command: "echo hi" });`;
  expect(await run(`${start} if (r.exitCode) throw 1; return r.stdout`)).toSucceedWith(
    'no field "exitCode"',
    'no field "stdout"',
    "exit_code: number",
  );
  const ordinary = await run(`${start} store("r", r); for (const key in r) r[key]; r.mine = 1;
    return [r.hasOwnProperty("output"), r instanceof Object, structuredClone(r).output, { ...r }.mine, r]`);
  expect(ordinary).toSucceedWith('[true,true,"hi\\n",1,{"output"');
  expect(ordinary.text).not.toContain("Note");
});
