// Signing in and out. The SDK does the protocol, and nothing is kept until it has given tokens.
import {
  assertSecureTokenEndpoint,
  auth,
  computeScopeUnion,
  extractWWWAuthenticateParams,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  RegistrationRejectedError,
  validateAuthorizationResponseIssuer,
} from "@modelcontextprotocol/client";
import { PRODUCT } from "../../../base/product.ts";
import { messageOf } from "../../../base/text.ts";
import { until } from "../../../base/until.ts";
import type { Secrets } from "../secrets.ts";
import type { HttpConfig } from "../server-config.ts";
import { fetchBriefly, withSecret } from "./account.ts";
import { type Callback, listenForCallback } from "./callback.ts";
import { type SignIn, SignInFile, withTokens } from "./sign-ins.ts";

export interface SignInOptions {
  secrets: Secrets;
  signal: AbortSignal;
  /** Brings the person to this page. */
  onPage(page: URL, callback: Pick<Callback, "visit">): void;
}

/** A server says where to sign in, and for what, when it turns away a request with no token. */
async function challengeOf(config: HttpConfig, secrets: Secrets) {
  const headers = { ...(await secrets.resolve(config.headers)), accept: "application/json, text/event-stream" };
  const ping = {
    method: "POST",
    headers: { ...headers, "content-type": "application/json" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 0, method: "ping" }),
  };
  for (const request of [ping, { headers }]) {
    const response = await fetchBriefly(config.url, { ...request, redirect: "manual" });
    await response.body?.cancel();
    if (response.status === 401) return extractWWWAuthenticateParams(response);
  }
  return undefined;
}

async function configuredDiscovery(address: string): Promise<OAuthDiscoveryState> {
  assertSecureTokenEndpoint(address);
  const response = await fetchBriefly(address);
  const metadata = Object(await response.json().catch(() => {}));
  if (!metadata.issuer) throw new Error(`oauth.authServerMetadataUrl gave no metadata (HTTP ${response.status})`);
  return { authorizationServerUrl: metadata.issuer, authorizationServerMetadata: metadata };
}

export async function signIn(config: HttpConfig, { secrets, signal, onPage }: SignInOptions): Promise<void> {
  const oauth = config.oauth || {};
  const file = new SignInFile(config);
  const before = file.read();
  const challenge = await challengeOf(config, secrets);
  const { scope: challenged, resourceMetadataUrl } = challenge ?? {};
  const stepUp = before?.wantedScope && computeScopeUnion(before.tokens?.scope, before.wantedScope);
  const scope = computeScopeUnion(oauth.scope ?? challenged, stepUp);
  const draft: Partial<SignIn> = {
    client: oauth.clientId ? { client_id: oauth.clientId } : undefined,
    discovery: oauth.authServerMetadataUrl ? await configuredDiscovery(oauth.authServerMetadataUrl) : undefined,
  };
  const callback = await listenForCallback(oauth);
  let verifier = "";
  const provider: OAuthClientProvider = {
    redirectUrl: callback.url,
    clientMetadata: {
      client_name: oauth.clientName ?? PRODUCT.name,
      redirect_uris: [callback.url],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: "none",
    },
    sdkLogger: {},
    state: () => callback.state,
    clientInformation: () => draft.client && withSecret(draft.client, config, secrets),
    saveClientInformation(client) {
      draft.client = oauth.clientId ? { client_id: client.client_id, issuer: client.issuer } : client;
    },
    discoveryState: () => draft.discovery,
    saveDiscoveryState: (discovery) => void Object.assign(draft, { discovery }),
    saveResourceUrl: (resource) => void Object.assign(draft, { resource }),
    codeVerifier: () => verifier,
    saveCodeVerifier(given) {
      verifier = given;
    },
    tokens: () => undefined,
    saveTokens: async (tokens) => void (await file.change(() => withTokens(draft as SignIn, tokens))),
    redirectToAuthorization(page) {
      // The address comes from the server, and the system would open a file or a program just as readily.
      if (!/^https?:$/.test(page.protocol)) throw new Error(`Its sign-in page is not a web address: ${page}`);
      onPage(page, callback);
    },
  };
  const options = { serverUrl: config.url, scope, resourceMetadataUrl, fetchFn: fetchBriefly };
  try {
    await auth(provider, options).catch((error) => {
      if (!(error instanceof RegistrationRejectedError || /dynamic client registration/i.test(messageOf(error))))
        throw error;
      if (draft.discovery?.authorizationServerMetadata)
        throw new Error(`It did not register us: ${messageOf(error)}. Register a client there, and set oauth.clientId`);
      throw new Error(
        challenge
          ? "It does not say where to sign in. If it takes a key, put that in its headers"
          : "It asks for no sign-in",
      );
    });
    const answer = await until(signal, callback.answer);
    const [authorizationCode, iss] = [answer.get("code"), answer.get("iss") ?? undefined];
    if (!authorizationCode) {
      const expectedIssuer = draft.discovery?.authorizationServerMetadata?.issuer;
      validateAuthorizationResponseIssuer({ iss, expectedIssuer, issParameterSupported: false });
      throw new Error(
        `It was refused: ${answer.get("error_description") ?? answer.get("error") ?? "no code came back"}`,
      );
    }
    await auth(provider, { ...options, authorizationCode, iss });
  } finally {
    callback.close();
  }
}

/** Deletes the tokens, and has them revoked where the server offers that. Gives whether there were any. */
export async function signOut(config: HttpConfig, secrets: Secrets): Promise<boolean> {
  let kept: SignIn | undefined;
  await new SignInFile(config).change((signIn) => {
    kept = signIn;
    return undefined;
  });
  if (!kept?.tokens) return false;
  // They are gone from here either way.
  await revoke(kept, config, secrets).catch(() => {});
  return true;
}

async function revoke({ tokens, client, discovery }: SignIn, config: HttpConfig, secrets: Secrets): Promise<void> {
  const endpoint = Object(discovery.authorizationServerMetadata).revocation_endpoint;
  if (!endpoint || !tokens) return;
  assertSecureTokenEndpoint(endpoint);
  const { client_id, client_secret } = await withSecret(client, config, secrets);
  const token = tokens.refresh_token ?? tokens.access_token;
  const body = new URLSearchParams({ token, client_id, ...(client_secret && { client_secret }) });
  await (await fetchBriefly(endpoint, { method: "POST", body, redirect: "error" })).body?.cancel();
}
