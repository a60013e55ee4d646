// Each feature at a usual size and at a large one. `builtin` is the script that does the same work in Pi's codemode.
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { DATA, echo, range, serverTool, tool } from "../fixtures/tools.js";

export const WORDS = "parcel ledger route sensor recipe patient lesson flight contract photo budget shift".split(" ");
export const ACTIONS = "fetch cancel approve compare schedule import restore audit".split(" ");

export const catalog = (size, more) =>
  range(size, (index) => {
    const [action, word] = [ACTIONS[index % ACTIONS.length], WORDS[(index >> 3) % WORDS.length]];
    return serverTool(`shop${Math.floor(index / 96)}`, `${action}_${word}`, undefined, {
      description: `Use this to ${action} a ${word}, given its id. Fails when the ${word} is locked.`,
      parameters: { type: "object", properties: { id: { type: "string" }, reason: { type: "string" } } },
      ...more,
    });
  });

export const textFile = (bytes) => range(bytes / 50, (line) => `${line} `.padEnd(49, "the quick fox ")).join("\n");

export const records = (size) =>
  range(size, (id) => ({ id, city: WORDS[id % 12], total: id * 1.5, tags: ["a", "b"], note: `order ${id} is late` }));

/** Pi's `read` ends a cut page with a notice that says where to go on. */
export const PAGE_NOTICE = /\n\n\[Showing lines [^\]]*offset=(\d+) to continue\.\]$/;

const wholeFile = (bytes) => ({
  name: `Read a whole file of ${bytes / 1e6} MB`,
  options: () => ({ files: { "a.txt": textFile(bytes) } }),
  script: `return (await tools.read({ path: "a.txt" })).length`,
  builtin: `const pages = [];
    for (let offset = 1; offset; ) {
      const page = await tools.read({ path: "a.txt", offset });
      const notice = ${PAGE_NOTICE}.exec(page.slice(-200));
      pages.push(notice ? page.slice(0, -notice[0].length) : page);
      offset = notice && Number(notice[1]);
    }
    return pages.join("\\n").length`,
  expected: `${bytes - 1}`,
  rounds: bytes > 1e6 ? 3 : 9,
});

const checks = (lines) => ({
  name: `Check and run a script of ${lines.toLocaleString("en")} lines`,
  options: () => ({ tools: [echo()] }),
  script: `let sum = 0;
    ${range(lines, (line) => `const v${line} = [${line}, 1].map((n) => n * 2); sum += v${line}[1];`).join("\n")}
    return (await tools.echo({ sum })).sum`,
  expected: `${lines * 2}`,
});

const search = (size) => ({
  name: `Search ${size.toLocaleString("en")} tools`,
  options: () => ({ tools: catalog(size) }),
  script: `return (await searchTools("cancel a parcel"))[0].name`,
  expected: "cancel_parcel",
  rounds: 5,
});

const store = (entries) => ({
  name: `Load and store, after ${entries.toLocaleString("en")} entries`,
  options() {
    const sessionManager = SessionManager.inMemory();
    for (let entry = 0; entry < entries; entry++)
      sessionManager.appendCustomEntry("codemode-store", { set: { [`k${entry % 200}`]: records(10) }, delete: [] });
    return { sessionManager };
  },
  script: `store("last", load("k7")); return load("last")[9].note`,
  expected: "order 9",
});

const output = (items) => ({
  name: `Print ${items.toLocaleString("en")} values`,
  script: `for (let id = 1; id <= ${items}; id++) text({ id, state: "open", title: "Row " + id })`,
  expected: `Row ${items}"`,
});

const fanOut = (calls) => ({
  name: `Make ${calls.toLocaleString("en")} calls at once`,
  options: () => ({ tools: [echo()] }),
  script: `return "got " + (await Promise.all(Array.from({ length: ${calls} }, (_, id) => tools.echo({ id })))).length`,
  expected: `got ${calls}`,
  rounds: 5,
});

const transfer = (size) => ({
  name: `Filter ${size.toLocaleString("en")} records`,
  options() {
    const orders = records(size);
    return { tools: [tool("orders", () => ({ orders }), DATA)] };
  },
  script: `return "got " + (await tools.orders({})).orders.filter((order) => order.id % 10 === 0).length`,
  expected: `got ${size / 10}`,
  rounds: 5,
});

const sorting = (size) => ({
  name: `Sort ${size.toLocaleString("en")} records by text, then number`,
  options: transfer(size).options,
  script: `const { orders } = await tools.orders({});
    orders.sort((a, b) => a.note.localeCompare(b.note));
    return "top " + orders.sort((a, b) => b.total - a.total)[0].id`,
  expected: `top ${size - 1}`,
  rounds: 5,
});

function resume(calls) {
  const work = `for (let id = 0; id < ${calls}; id++) await tools.create({ id });`;
  return {
    name: `Go on after a failure at call ${calls.toLocaleString("en")}`,
    options: () => ({ tools: [tool("create")] }),
    before: `${work} throw new Error("A slip")`,
    script: `// @options: {"resume": true}\n${work} return "mended"`,
    // The built-in can only make the calls again.
    builtin: `${work} return "mended"`,
    expected: "mended",
    rounds: 5,
  };
}

function rawBlock(lines) {
  const content = range(lines, (line) => `echo "\${1:-${line}} has \`grep -cE '\\w+\\.' notes.md\` sentences"\n`).join(
    "",
  );
  return {
    name: `Write a raw block of ${lines.toLocaleString("en")} lines`,
    script: `return tools.write({ path: "a.sh", content: <<'END' })\n${content}END`,
    builtin: `return tools.write({ path: "a.sh", content: ${JSON.stringify(content)} })`,
    expected: "a.sh",
  };
}

const listing = (rows) => ({
  name: `Get all ${rows.toLocaleString("en")} rows of a grep`,
  options: () => ({ files: Object.fromEntries(range(rows / 100, (file) => [`f${file}.txt`, textFile(5000)])) }),
  script: `return "got " + (await tools.grep({ pattern: "quick" })).split("\\n").length`,
  // The built-in's grep stops at 50 KB, so its script must use the shell.
  builtin: `return "got " + (await tools.bash({ command: "grep -rn quick ." })).output.trim().split("\\n").length`,
  expected: `got ${rows}`,
  rounds: 5,
});

const keeping = (size) => ({
  name: `Keep ${size.toLocaleString("en")} records and load them`,
  options: transfer(size).options,
  script: `keep("orders", await tools.orders({})); return "got " + load("orders").orders.length`,
  // They are too large for the built-in's store, so its script must use a file.
  builtin: `await tools.write({ path: "orders.json", content: JSON.stringify(await tools.orders({})) });
    return "got " + JSON.parse((await tools.bash({ command: "cat orders.json" })).output).orders.length`,
  expected: `got ${size}`,
  rounds: 5,
});

const recorded = (calls) => ({
  name: `Make ${calls.toLocaleString("en")} calls with effects, each recorded on disk`,
  options: () => ({ tools: [tool("create")] }),
  script: `for (let id = 0; id < ${calls}; id++) await tools.create({ id }); return "made"`,
  expected: "made",
  rounds: 5,
});

export const overwrites = (files) => ({
  name: `Overwrite ${files} files, with copies for undo`,
  options: () => ({ files: Object.fromEntries(range(files, (file) => [`f${file}.txt`, textFile(10_000)])) }),
  script: `const content = String(Math.random()).repeat(500);
    for (let n = 0; n < ${files}; n++) await tools.write({ path: "f" + n + ".txt", content }); return "written"`,
  expected: "written",
  rounds: 5,
});

const loop = (name, step) => (steps) => ({
  name: `${name}, ${steps.toLocaleString("en")} times`,
  script: `for (let n = 0; n < ${steps}; n++) ${step}; return "done"`,
  expected: "done",
  rounds: 5,
});

export const WORKLOADS = [
  [wholeFile, 100_000, 10_000_000],
  [checks, 20, 2000],
  [search, 200, 2000],
  [store, 200, 2000],
  [output, 100, 10_000],
  [fanOut, 50, 500],
  [transfer, 3000, 30_000],
  [sorting, 3000, 30_000],
  [resume, 30, 300],
  [recorded, 30, 300],
  [rawBlock, 20, 2000],
  [listing, 500, 10_000],
  [keeping, 3000, 10_000],
  [overwrites, 5, 50],
  [loop("Load and store", 'store("n", (load("n") ?? 0) + 1)'), 10_000],
  [loop("Race two promises", "await Promise.race([Promise.resolve(1), Promise.resolve(2)])"), 10_000],
].flatMap(([make, ...sizes]) => sizes.map(make));
