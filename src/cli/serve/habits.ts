// What is known of how each client treats a call.

export interface ClientHabits {
  /** Rounds of required input after which it gives up on a call. */
  rounds?: number;
  /** It cancels a call after this long, whatever the progress. */
  timeoutMs?: number;
  /** It may decline a form that has a field without asking anyone. */
  declinesFields?: boolean;
}

const KNOWN: (ClientHabits & { name: RegExp })[] = [
  { name: /^claude-code$/, rounds: 10 },
  { name: /^(claude-ai$|local-agent-mode)/, timeoutMs: 60_000 },
  { name: /^codex/, declinesFields: true },
];

export const habitsOf = (name = ""): ClientHabits => KNOWN.find((known) => known.name.test(name)) ?? {};
