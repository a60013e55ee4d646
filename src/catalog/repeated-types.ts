// Gives a name to each object type that declarations spell out more than once.

const MIN_CHARS = 48;
const MAX_NAMES = 12;
/** Comments and strings, whose braces are text, and the braces of types with the key before them. */
const TOKEN = /\/\*[\s\S]*?\*\/|"(?:[^"\\]|\\.)*"|(?:\b([A-Za-z]\w*)\??: \(?)?\{|\}/g;

interface Use {
  type: string;
  key: string;
  start: number;
}

function objectTypesIn(text: string): Use[] {
  const open: Omit<Use, "type">[] = [];
  const uses: Use[] = [];
  for (const { 0: token, 1: key = "Result", index } of text.matchAll(TOKEN)) {
    if (token.endsWith("{")) open.push({ key, start: index + token.length - 1 });
    const use = token === "}" && open.pop();
    // The outermost braces are those of `tools` or of a type that has its name.
    if (use && open.length > 0) uses.push({ ...use, type: text.slice(use.start, index + 1) });
  }
  return uses.filter(({ type }) => type.length >= MIN_CHARS);
}

/** `taken` has the names of the types in the rest of the same answer, and gains the new ones. */
export function nameRepeatedTypes(declarations: string, taken = new Set<string>()): string {
  let text = declarations;
  const saving = (uses: Use[]) => (uses.length - 1) * (uses[0]?.type.length ?? 0);
  for (let named = 0; named < MAX_NAMES; named++) {
    const [uses = []] = [...Map.groupBy(objectTypesIn(text), ({ type }) => type).values()].sort(
      (a, b) => saving(b) - saving(a),
    );
    const [first, second] = uses;
    if (!first || !second) break;
    // The suffix keeps a key such as `promise` from hiding a type of the language.
    const base = `${first.key.charAt(0).toUpperCase()}${first.key.slice(1)}Type`;
    let name = base;
    for (let number = 2; taken.has(name); number++) name = `${base}${number}`;
    taken.add(name);
    for (const { start, type } of uses.toReversed())
      text = text.slice(0, start) + name + text.slice(start + type.length);
    text += `\ntype ${name} = ${first.type};`;
  }
  return text;
}
