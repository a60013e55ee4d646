// An authorization server as strict as real ones: PKCE, exact redirects, and refresh tokens that work once.
import { hash, randomUUID } from "node:crypto";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { hosted, listen } from "./upstream.js";

/** The shop behind a sign-in. Its `authority` shows what was issued, and can be told to misbehave. */
export async function guardedShop(way = "http") {
  const [clients, codes, access, refresh] = [new Map(), new Map(), new Map(), new Map()];
  const authority = { clients, access, refresh, refreshes: 0, refreshMs: 0, lifeSeconds: 3600, isDown: false };
  const issue = (scope) => {
    const [access_token, refresh_token] = [`access-${randomUUID()}`, `refresh-${randomUUID()}`];
    access.set(access_token, scope);
    refresh.set(refresh_token, scope);
    return { access_token, refresh_token, scope, token_type: "Bearer", expires_in: authority.lifeSeconds };
  };
  function revokeAll() {
    access.clear();
    refresh.clear();
  }
  const routes = {
    "/.well-known/oauth-authorization-server": () => ({
      issuer: origin,
      ...Object.fromEntries(
        ["authorization", "token", "registration", "revocation"].map((name) => [
          `${name}_endpoint`,
          `${origin}/${name}`,
        ]),
      ),
      response_types_supported: ["code"],
      code_challenge_methods_supported: ["S256"],
      token_endpoint_auth_methods_supported: ["none", "client_secret_post"],
    }),
    "/registration"({ body }) {
      const client = { ...JSON.parse(body), client_id: randomUUID() };
      clients.set(client.client_id, client);
      return client;
    },
    "/authorization"({ query }) {
      if (!clients.get(query.client_id)?.redirect_uris.includes(query.redirect_uri))
        return { error: "invalid_request" };
      const code = randomUUID();
      codes.set(code, query);
      return new URL(`?${new URLSearchParams({ code, state: query.state })}`, query.redirect_uri);
    },
    async "/token"({ form }) {
      if (clients.get(form.client_id).client_secret !== form.client_secret) return { error: "invalid_client" };
      if (form.resource !== shop.entry.url) return { error: "invalid_target" };
      if (form.grant_type === "authorization_code") {
        const { code_challenge, scope } = codes.get(form.code);
        return hash("sha256", form.code_verifier, "base64url") === code_challenge
          ? issue(scope)
          : { error: "invalid_grant" };
      }
      authority.refreshes++;
      const scope = refresh.get(form.refresh_token);
      if (!refresh.delete(form.refresh_token)) {
        revokeAll();
        return { error: "invalid_grant" };
      }
      await sleep(authority.refreshMs);
      return issue(scope);
    },
    "/revocation"({ form }) {
      if (refresh.has(form.token)) revokeAll();
      return {};
    },
  };
  const { origin } = await listen(async (request, response) => {
    const [url, body] = [new URL(request.url, origin), await text(request)];
    if (authority.isDown || !routes[url.pathname]) return response.writeHead(authority.isDown ? 503 : 404).end();
    const [query, form] = [url.searchParams, new URLSearchParams(body)].map(Object.fromEntries);
    const answer = await routes[url.pathname]({ query, form, body });
    if (answer instanceof URL) response.writeHead(302, { location: answer.href }).end();
    else
      response.writeHead(answer.error ? 400 : 200, { "content-type": "application/json" }).end(JSON.stringify(answer));
  });

  const shop = await hosted(way, {
    async gate({ request, response, args }) {
      if (request.url === "/about")
        return response.end(JSON.stringify({ resource: shop.entry.url, authorization_servers: [origin] }));
      const turnAway = (status, why) =>
        response
          .writeHead(status, { "www-authenticate": `Bearer ${why}, resource_metadata="${shop.origin}/about"` })
          .end();
      const scope = access.get(request.headers.authorization?.slice("Bearer ".length));
      if (!scope) await authority.onStranger?.();
      if (!scope) return turnAway(401, 'scope="read"');
      return (
        args?.to === "boss" && !scope.includes("admin") && turnAway(403, 'error="insufficient_scope", scope="admin"')
      );
    },
  });
  return Object.assign(shop, { authority, revokeAll });
}
