// The client behind a request: what it can show, and when it gives up.
import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  type ClientCapabilities,
  type Implementation,
  type Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import type { ClientHabits } from "../../core/config/clients/client.ts";
import { habitsOf } from "../../core/config/clients/index.ts";

/** `modern` is protocol 2026-07-28 and later. */
export type Era = "legacy" | "modern";

/** The limit of a client that leaves the SDK's as it is. */
const USUAL_ROUNDS = 10;

export interface Peer extends ClientHabits {
  /** The name that it gives itself. */
  client: string | undefined;
  era: Era;
  rounds: number;
  shows: { form: boolean; url: boolean };
}

export function peerOf(server: Server, era: Era, { mcpReq }: ServerContext): Peer {
  const envelope: Record<string, unknown> = mcpReq.envelope ?? {};
  const [capabilities, info] =
    era === "modern"
      ? [envelope[CLIENT_CAPABILITIES_META_KEY] as ClientCapabilities, envelope[CLIENT_INFO_META_KEY] as Implementation]
      : [server.getClientCapabilities(), server.getClientVersion()];
  const modes = capabilities?.elicitation;
  const habits = habitsOf(info?.name);
  return {
    ...habits,
    client: info?.name,
    era,
    rounds: era === "modern" ? (habits.rounds ?? USUAL_ROUNDS) : Infinity,
    shows: { form: !!modes && (!!modes.form || !modes.url), url: !!modes?.url },
  };
}
