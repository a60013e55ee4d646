// What a gateway leaves to the next one that its client starts, and what no other gateway ever sees.
import { expect, test, vi } from "vitest";
import { scratch } from "../../fixtures/scratch.js";
import { connect, moody } from "../support/clients.js";
import { isRunning } from "../support/command.js";
import { withOptions } from "../support/hosts.js";

const CHANGE = `await tools.moody.change({ value: "quince" });`;
const resumed = (code) => withOptions({ resume: true }, code);

function place() {
  const { config, journal } = moody();
  const env = { XDG_STATE_HOME: scratch({}) };
  const start = ({ name, more } = {}) =>
    connect({ generation: "sdk", over: "stdio" }, { ...config, allow: ["*"], ...more }, { env, name });
  return { start, journal };
}

async function end({ client }, signal) {
  const { pid } = client.transport;
  if (signal) process.kill(pid, signal);
  else await client.close();
  await vi.waitUntil(() => !isRunning(pid), 10_000);
}

test.each([undefined, "SIGTERM", "SIGKILL"])(
  "effects that the gateway's end (%s) hid are told once and resumed, without the store",
  async (signal) => {
    const { start, journal } = place();
    const first = await start();
    await first.run(`store("stored", 1); keep("kept", 1)`);
    first.run(`${CHANGE} await tools.moody.change({ value: 2 }); await sleep(60000)`).catch(() => {});
    await vi.waitUntil(() => journal().length === 2, 10_000);
    await end(first, signal);

    const second = await start();
    const loads = `typeof load("stored") + typeof load("kept")`;
    expect(await second.run(loads)).toSucceedWith("undefinedundefined", "quince", '"resume": true');
    await end(second);

    const third = await start();
    expect((await third.run("1")).text).not.toContain("quince");
    expect(await third.run(resumed(CHANGE))).toSucceedWith("Reused 1 call");
    expect(journal()).toHaveLength(2);
  },
);

test("a script that resumes at once is not told to resume again", async () => {
  const { start, journal } = place();
  const first = await start();
  first.run(`${CHANGE} await tools.moody.change({ value: 2 }); await sleep(60000)`).catch(() => {});
  await vi.waitUntil(() => journal().length === 2, 10_000);
  await end(first);
  const result = await (await start()).run(resumed(CHANGE));
  expect(result).toSucceedWith("Reused 1 call", "An earlier script");
  expect(result.text).not.toContain("send it again");
});

test("records go to no gateway that ran beside their own, and to no other client or config", async () => {
  const { start, journal } = place();
  const [first, beside] = await Promise.all([start(), start()]);
  const isRefused = async (gateway) => expect(await gateway.run(resumed(CHANGE))).toFailWith("no records");
  await first.run(`${CHANGE} throw new Error("late")`);
  await isRefused(await start());
  await end(first);
  await isRefused(beside);
  await isRefused(await start({ name: "another" }));
  await isRefused(await start({ more: moody().config }));
  expect(await (await start()).run(resumed(CHANGE))).toSucceedWith("Reused 1 call");
  expect(journal()).toHaveLength(1);
});

test("kept values and cut output are seen by their own session alone, however long it runs", async () => {
  const { start } = place();
  const [owner, other] = await Promise.all([start(), start()]);
  const look = `[typeof load("mine"), typeof load("output-1")].join()`;
  expect(await owner.run(`keep("mine", 1); "word ".repeat(100000)`)).toSucceedWith("output-1");
  for (let turn = 0; turn < 3; turn++) await other.run("1");
  expect(await other.run(look)).toSucceedWith("undefined,undefined");
  for (let turn = 0; turn < 520; turn++) await owner.run(`store("turn", ${turn})`);
  expect(await owner.run(look)).toSucceedWith("number,string");
});
