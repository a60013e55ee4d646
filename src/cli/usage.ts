// Reads a command line, and writes the help.
import { parseArgs } from "node:util";
import { messageOf } from "../base/text.ts";
import { UsageError } from "../core/config/text-file.ts";
import { COMMANDS, type Command, type Invocation, OPTIONS } from "./commands.ts";

const row = (words: string, help: string): string => `  ${words.padEnd(21)}${help}`;

const ownersOf = (option: string): string[] =>
  Object.keys(COMMANDS).filter((name) => COMMANDS[name]?.options.some((each) => each === option));

export function helpText(): string {
  const commands = Object.entries(COMMANDS).map(([name, { takes, help }]) => row(`${name} ${takes}`, help));
  const options = Object.entries(OPTIONS).map(([name, option]) => {
    const owners = ownersOf(name);
    return row(
      `${"short" in option ? `-${option.short}, ` : ""}--${name} ${"value" in option ? option.value : ""}`,
      owners.length === 1 ? `${owners[0]}: ${option.help}` : option.help,
    );
  });
  return `Usage: codemode <command> [options]

Commands:
${commands.join("\n")}

Options:
${options.join("\n")}

Exit codes: 0 success, 1 the script or the command failed, 2 a mistake in the command line or the config.`;
}

const misuse = (problem: string): UsageError => new UsageError(`${problem}. See codemode --help.`);

function parse(args: string[]) {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    throw misuse(messageOf(error).split(/\.\s/)[0] ?? "");
  }
}

/** There is no command when only the help or the version was asked for. Throws a `UsageError`. */
export function parseInvocation(args: string[]): Invocation & { command?: Command } {
  const { values: options, positionals } = parse(args);
  const [name, ...operands] = positionals;
  if (options.help || options.version) return { operands, options };
  if (name === undefined) throw new UsageError(`A command is missing.\n\n${helpText()}`);
  const command = Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined;
  if (!command) throw misuse(`There is no command ${name}`);
  const stray = Object.keys(options).find((option) => !ownersOf(option).includes(name));
  if (stray) throw misuse(`${name} has no option --${stray}`);
  const [fewest, most] = command.operands;
  if (operands.length < fewest || operands.length > most)
    throw misuse(`${name} takes ${command.needs ?? (command.takes || "only options")}`);
  const problem = command.problem?.({ operands, options });
  if (problem) throw misuse(problem);
  return { command, operands, options };
}
