import type { Transport } from "@modelcontextprotocol/client";
import type { Exchange } from "../exchange.ts";

/** The SDK's transport, with what a connection must know beyond it. */
export interface Wire {
  transport: Transport;
  /** Why the last HTTP request failed. The SDK's own error for a failed handshake does not say. */
  fault?: unknown;
  /** For a wire that can tell which request a message of the server belongs to: sends on behalf of one. */
  during?<Value>(exchange: Exchange, send: () => Value): Value;
  /** The exchange on whose stream the message now being handled came. */
  current?(): Exchange | undefined;
  /** Tells the server that we are leaving. */
  leave?(): Promise<void>;
}

export interface WireEvents {
  /** The stream of notifications was down for a while, so some may have been missed. */
  onGap(): void;
  /** The server has forgotten the session. */
  onExpired(): void;
  onNoise(line: string): void;
}
