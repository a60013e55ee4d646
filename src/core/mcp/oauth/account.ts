// Signs a server's requests with the kept token, and refreshes that. It never starts a sign-in: `codemode login` does.
import {
  computeScopeUnion,
  extractWWWAuthenticateParams,
  type FetchLike,
  OAuthError,
  refreshAuthorization,
  type StoredOAuthClientInformation,
} from "@modelcontextprotocol/client";
import { ServerFault, signInNeeded, withCause } from "../faults.ts";
import type { Secrets } from "../secrets.ts";
import type { HttpConfig } from "../server-config.ts";
import { fetchOut } from "../transports/fetch.ts";
import { type SignIn, SignInFile, withTokens } from "./sign-ins.ts";

const TIMEOUT_MS = 30_000;
/** Answers after which the refresh token will never work again. */
const FINAL = ["invalid_grant", "invalid_client", "unauthorized_client", "invalid_token", "access_denied"];

export const fetchBriefly: FetchLike = (url, init) =>
  fetchOut(url, { ...init, signal: AbortSignal.timeout(TIMEOUT_MS) });

/** The client with the secret that the config gives it, if any. */
export async function withSecret(
  client: StoredOAuthClientInformation,
  { oauth }: HttpConfig,
  secrets: Secrets,
): Promise<StoredOAuthClientInformation> {
  const { clientId, clientSecret } = oauth || {};
  if (!clientSecret || clientId !== client.client_id) return client;
  return { ...client, client_secret: (await secrets.resolve({ clientSecret })).clientSecret };
}

export class Account {
  readonly #config: HttpConfig;
  readonly #secrets: Secrets;
  readonly #file: SignInFile;
  #renewing: Promise<SignIn | undefined> | undefined;
  #masked: string | undefined;

  constructor(config: HttpConfig, secrets: Secrets) {
    this.#config = config;
    this.#secrets = secrets;
    this.#file = new SignInFile(config);
  }

  /** The file is read for each request, so another process's sign-in, refresh or sign-out holds at once. */
  signing(fetch: FetchLike): FetchLike {
    return async (url, init) => {
      const send = (signIn: SignIn | undefined) => fetch(url, { ...init, headers: this.#headers(init, signIn) });
      let signIn = this.#file.read();
      // Leaving a session is not worth a refresh that the process may not live to keep.
      if (init?.method === "DELETE") return send(signIn);
      const isDue = !!signIn?.tokens?.refresh_token && Date.now() >= (signIn.expiresAt ?? Infinity);
      if (isDue) signIn = await this.#renew(signIn);
      let response = await send(signIn);
      if (response.status === 401 && signIn?.tokens && !isDue) {
        await response.body?.cancel();
        signIn = await this.#renew(signIn);
        response = await send(signIn);
      }
      const { error, scope } = extractWWWAuthenticateParams(response);
      const lacksScope = response.status === 403 && error === "insufficient_scope";
      if (response.status !== 401 && !lacksScope) return response;
      await response.body?.cancel();
      if (!lacksScope) throw signInNeeded(signIn ? "its sign-in is no longer valid" : "it needs a sign-in");
      await this.#file.change((kept) => kept && { ...kept, wantedScope: computeScopeUnion(kept.wantedScope, scope) });
      throw signInNeeded(`it needs a sign-in with more access${scope ? `: ${scope}` : ""}`, 403);
    };
  }

  /** A refresh spends the old token, so the process must not end before it has kept the new one. */
  async settled(): Promise<void> {
    await this.#renewing?.catch(() => {});
  }

  #headers(init: RequestInit | undefined, signIn: SignIn | undefined): Headers {
    const headers = new Headers(init?.headers);
    const { access_token: token, refresh_token: refreshToken = "" } = signIn?.tokens ?? {};
    if (!token) return headers;
    if (token !== this.#masked) this.#secrets.add([token, refreshToken]);
    this.#masked = token;
    headers.set("authorization", `Bearer ${token}`);
    return headers;
  }

  /** Many servers end a sign-in whose refresh token is used twice, so whoever comes second takes the first's tokens. */
  #renew(spent: SignIn | undefined): Promise<SignIn | undefined> {
    this.#renewing ??= this.#file
      .change((kept) =>
        kept && JSON.stringify(kept.tokens) === JSON.stringify(spent?.tokens) ? this.#refreshed(kept) : kept,
      )
      .catch((error) => {
        const problem = `its sign-in could not be refreshed: ${withCause(error)}`;
        throw new ServerFault(problem, { outcome: "unsent" }, { isPassing: true });
      })
      .finally(() => {
        this.#renewing = undefined;
      });
    return this.#renewing;
  }

  async #refreshed(signIn: SignIn): Promise<SignIn> {
    const { tokens, client, discovery, resource } = signIn;
    if (!tokens?.refresh_token) return signIn;
    try {
      const fresh = await refreshAuthorization(discovery.authorizationServerUrl, {
        metadata: discovery.authorizationServerMetadata,
        clientInformation: await withSecret(client, this.#config, this.#secrets),
        refreshToken: tokens.refresh_token,
        resource,
        fetchFn: fetchBriefly,
      });
      return withTokens(signIn, { scope: tokens.scope, ...fresh });
    } catch (error) {
      if (error instanceof OAuthError && FINAL.includes(error.code)) return { ...signIn, tokens: undefined };
      throw error;
    }
  }
}
