/** A test for whole names, where `*` is any characters and nothing else is special. */
export function wildcardPattern(pattern: string): (name: string) => boolean {
  const literals = pattern.split(/\*+/).map((part) => part.replace(/\W/g, "\\$&"));
  const expression = new RegExp(`^${literals.join(".*")}$`, "s");
  return (name) => expression.test(name);
}
