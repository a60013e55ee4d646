// What people and their clients write to allow or bar a tool is taken as they mean it.
import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { connect, moody } from "../support/clients.js";

const STDIO = { generation: "sdk", over: "stdio" };
const CHANGE = "await tools.moody.change({ value: 1 });";

test("a choice may come as its value or its title, and a yes with a no in it runs nothing", async () => {
  const { config, journal } = moody();
  let pick;
  let questions;
  const answer = ({ requestedSchema }) => {
    questions++;
    return { action: "accept", content: { allow: pick(requestedSchema.properties.allow) } };
  };
  const { run } = await connect(STDIO, config, { answer });
  const outcomeOf = async (next) => {
    [pick, questions] = [next, 0];
    const before = journal().length;
    await run(CHANGE + CHANGE);
    return { questions, calls: journal().length - before };
  };
  for (const once of [() => "", () => true, (field) => field.default, (field) => field.enum[0]])
    expect(await outcomeOf(once)).toEqual({ questions: 2, calls: 2 });
  for (const script of [(field) => field.enum[1], (field) => field.enumNames[1], () => "Script"])
    expect(await outcomeOf(script)).toEqual({ questions: 1, calls: 2 });
  for (const no of [() => false, () => "deny"]) expect(await outcomeOf(no)).toEqual({ questions: 1, calls: 0 });
});

test("a saved change holds from the very next call, however an excluded tool is spelt", async () => {
  const { config, journal } = moody();
  const { run, configPath } = await connect(STDIO, { ...config, allow: ["*"] });
  const save = (more) =>
    writeFileSync(
      configPath,
      JSON.stringify({ mcpServers: { moody: { ...config.mcpServers.moody, ...more } }, allow: ["*"] }),
    );
  expect(await run(CHANGE)).toSucceedWith();
  for (const name of ["change", "mcp__moody__change", "moody__chan*", "moody.change", "change(value)"]) {
    save({ excludeTools: [name] });
    expect(await run(CHANGE)).toFailWith("change");
  }
  save({ only: ["pid"] });
  expect(await run(CHANGE)).toFailWith("may restrict access");
  expect(journal()).toHaveLength(1);
});

test("a direct tool that providers need another name for is allowed by its own", async () => {
  const server = "s".repeat(60);
  const { config } = moody({ exposure: "direct", includeTools: ["change"] });
  const { call, tools } = await connect(STDIO, {
    mcpServers: { [server]: config.mcpServers.moody },
    allow: [`mcp__${server}__change`],
  });
  const { name } = (await tools()).find(({ name }) => name.startsWith("mcp__"));
  expect([name.length, (await call(name, { value: 1 })).isError ?? false]).toEqual([64, false]);
});
