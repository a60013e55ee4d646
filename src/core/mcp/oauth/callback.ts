// The page on loopback to which the browser comes back from a sign-in.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf } from "../../../base/text.ts";
import type { OAuthConfig } from "../server-config.ts";

const LOOPBACK = new Map([
  ["127.0.0.1", "127.0.0.1"],
  ["localhost", "127.0.0.1"],
  ["[::1]", "::1"],
]);

export interface Callback {
  url: string;
  state: string;
  /** The query of the first visit that has our state. */
  answer: Promise<URLSearchParams>;
  /** Takes the address that a browser was sent to, and gives whether it is the awaited one. */
  visit(address: string): boolean;
  close(): void;
}

export async function listenForCallback({ callbackUrl, callbackPort }: OAuthConfig): Promise<Callback> {
  const url = URL.parse(callbackUrl ?? "http://127.0.0.1/callback");
  const host = url?.protocol === "http:" && LOOPBACK.get(url.hostname);
  if (!url || !host) throw new Error("oauth.callbackUrl must be an http address on localhost, 127.0.0.1 or [::1]");
  const state = randomUUID();
  const { promise: answer, resolve } = Promise.withResolvers<URLSearchParams>();
  const visit = (address: string) => {
    const query = URL.parse(address.trim(), url.href)?.searchParams;
    if (query?.get("state") !== state) return false;
    resolve(query);
    return true;
  };
  const server = createServer((request, response) => {
    const isOurs = visit(request.url ?? "");
    response.writeHead(isOurs ? 200 : 400, { "content-type": "text/plain", connection: "close" });
    response.end(isOurs ? "You can close this page and go back to the terminal." : "This is not the awaited sign-in.");
  });
  const isPortGiven = url.port !== "";
  await once(server.listen(Number(url.port) || callbackPort || 0, host), "listening").catch((error) => {
    throw new Error(`Cannot wait for the browser: ${messageOf(error)}. Free that port, or set oauth.callbackPort`);
  });
  url.port = String((server.address() as AddressInfo).port);
  // A registered address must match letter for letter.
  return { url: (isPortGiven && callbackUrl) || url.href, state, answer, visit, close: () => void server.close() };
}
