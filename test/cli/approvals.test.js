import { describe, expect, test } from "vitest";
import { scratch } from "../../fixtures/scratch.js";
import { range } from "../../fixtures/tools.js";
import { CLIENTS, connect, moody } from "../support/clients.js";
import { codemode, run as runCommand } from "../support/command.js";

const STDIO = { generation: "sdk", over: "stdio" };
const IN_TURN = "for (let value = 0; value < 25; value++) await tools.moody.change({ value })";
const TOGETHER = "await Promise.all(Array.from({ length: 25 }, (_, value) => tools.moody.change({ value })))";

const yes = (allow) => ({ action: "accept", content: allow ? { allow } : {} });

/** Someone who gives these answers in turn, and declines after that. */
function person(...answers) {
  const asked = [];
  return { asked, answer: (question) => answers[asked.push(question) - 1] ?? { action: "decline" } };
}

describe.each(CLIENTS)("approvals, with the $generation client over $over,", (client) => {
  const hasSession = client.generation === "sdk" || client.over === "stdio";

  test("reach as far as the person chose, and a script with 25 writes takes one question", async () => {
    const { config, journal } = moody();
    const { asked, answer } = person(
      yes(),
      yes("script"),
      yes(),
      { action: "decline" },
      yes(hasSession ? "session" : "once"),
    );
    const { run } = await connect(client, config, { answer });

    expect(await run(TOGETHER)).toSucceedWith();
    expect(asked[0].message.split("\n")).toEqual([
      "Allow these 25 calls?",
      ...range(25, (n) => `mcp__moody__change {"value":${n}}`),
    ]);
    expect(asked[0].requestedSchema.properties.allow.enum.includes("session")).toBe(hasSession);
    expect(await run(IN_TURN)).toSucceedWith();
    expect([asked.length, journal().length]).toEqual([2, 50]);

    expect(await run(IN_TURN)).toFailWith("The user refused", '"allow": ["mcp__moody__change"]');
    expect([asked.length, journal().length]).toEqual([4, 51]);
    expect(await run("await tools.moody.change()")).toSucceedWith();
    expect(!(await run("await tools.moody.change()")).isError).toBe(hasSession);
  });
});

test('"always" holds for that command in later processes, until codemode grants removes it', async () => {
  const env = { XDG_STATE_HOME: scratch() };
  const { config } = moody();
  const script = "await tools.moody.change()";
  const first = await connect(STDIO, config, { env, ...person(yes("always")) });
  expect(await first.run(script)).toSucceedWith();
  expect((await runCommand(script, { config, env })).code).toBe(0);
  expect((await runCommand(script, { config: moody().config, env })).stderr).toContain("needs a grant");

  expect((await codemode(["grants"], { env })).stdout).toMatch(/^mcp__moody__change \(moody, since /);
  expect(await codemode(["grants", "remove", "mody"], { env })).toMatchObject({ code: 2, stdout: "" });
  expect((await codemode(["grants", "remove", "moody"], { env })).stdout).toBe("Removed mcp__moody__change\n");
  expect(await first.run(script)).toFailWith("refused");
});

test("Codex, which may decline any form that has a field, gets one without, whose yes covers the script", async () => {
  const { asked, answer } = person(yes());
  const { run } = await connect(STDIO, moody().config, { answer, name: "codex-mcp-client" });
  expect(await run(IN_TURN)).toSucceedWith();
  expect(asked).toMatchObject([{ message: expect.stringContaining("all others of this tool in this script") }]);
  expect(asked[0].requestedSchema.properties).toEqual({});
});

test("with nobody to ask, a certain refusal stops a script before its first effect, even while its server connects", async () => {
  const [free, closed] = [moody(), moody()];
  const config = {
    mcpServers: { free: free.config.mcpServers.moody, closed: closed.config.mcpServers.moody },
    allow: ["mcp__free__*"],
  };
  for (const _when of ["connecting", "known and not started"]) {
    const { code, stderr } = await runCommand("await tools.free.change(); await tools.closed.change()", { config });
    expect([code, stderr, free.journal()]).toEqual([1, expect.stringContaining("--allow mcp__closed__change"), []]);
  }
  const guarded = "await tools.free.change(); await tools.closed.change().catch(() => {})";
  expect([(await runCommand(guarded, { config })).code, free.journal(), closed.journal()]).toEqual([0, ["change"], []]);
});
