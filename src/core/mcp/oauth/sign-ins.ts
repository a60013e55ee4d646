// What is kept of the sign-in to one server. Many processes read it, and one at a time changes it.
import type { OAuthDiscoveryState, OAuthTokens, StoredOAuthClientInformation } from "@modelcontextprotocol/client";
import { lock } from "proper-lockfile";
import { nameFor, OwnFiles } from "../../../base/own-files.ts";
import type { HttpConfig } from "../server-config.ts";

/** Waits for longer than a refresh may take. The lock of a process that crashed is free after `stale`. */
const LOCKING = {
  realpath: false,
  stale: 10_000,
  retries: { retries: 500, minTimeout: 20, maxTimeout: 100 },
  onCompromised() {},
};

export interface SignIn {
  tokens?: OAuthTokens;
  expiresAt?: number;
  /** Without a secret that the config holds. */
  client: StoredOAuthClientInformation;
  /** The authorization server that gave the tokens. They go to no other. */
  discovery: OAuthDiscoveryState;
  resource?: string;
  /** Scopes that the server has since asked for, to request at the next sign-in. */
  wantedScope?: string;
}

export const withTokens = (signIn: SignIn, tokens: OAuthTokens): SignIn => ({
  ...signIn,
  tokens,
  expiresAt: tokens.expires_in ? Date.now() + 1000 * tokens.expires_in : undefined,
});

export class SignInFile {
  readonly #files = new OwnFiles<SignIn>({ name: "tokens", version: 1 });
  readonly #name: string;

  /** By address, so that a token goes to no other, and by name, so that two entries can be two accounts. */
  constructor({ name, url }: HttpConfig) {
    this.#name = nameFor(name, url);
  }

  read(): SignIn | undefined {
    return this.#files.read(this.#name);
  }

  /** Replaces what is kept with what `change` gives, while no other process can. */
  async change(change: (kept: SignIn | undefined) => SignIn | undefined | Promise<SignIn | undefined>) {
    const release = await lock(this.#files.place(this.#name), LOCKING);
    try {
      const kept = this.read();
      const next = await change(kept);
      if (!next) this.#files.remove(this.#name);
      else if (next !== kept) this.#files.write(this.#name, next);
      return next;
    } finally {
      await release().catch(() => {});
    }
  }
}
