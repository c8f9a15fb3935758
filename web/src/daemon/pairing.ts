// Whoever takes the port after the daemon can read this origin's storage. So that
// holds only a ticket, which dies with the daemon, and the key stays in memory.
// internal/serve/page/key.go is the other half.
import { signal } from "@preact/signals";

const storageName = "deskrig.ticket";
const proofTime = 30_000;

/** What a daemon tells a page that it has admitted. */
export interface Welcome {
  key: string;
  host: string;
  browser: string;
}

let known: Welcome | undefined;

/** Whether the page has come through the person's proxy, and so is probably on another device. */
export const proxied = location.protocol === "https:";

/** This browser's id among the paired ones. */
export const ownId = signal("");

/** True once a pairing address has been refused. */
export const addressSpent = signal(false);

const encode = (text: string) => new TextEncoder().encode(text);
const hex = (bytes: ArrayBuffer | Uint8Array) => Array.from(new Uint8Array(bytes), (byte) => byte.toString(16).padStart(2, "0")).join("");

/**
 * Gives the ticket to connect with, or null if there is none. A page that has been
 * connected throws unless it is a daemon that it is paired with that has the port now.
 */
export async function nextTicket(): Promise<string | null> {
  if (!known) return localStorage.getItem(storageName);
  const [{ key, host }, nonce] = [known, crypto.randomUUID()];
  const response = await fetch(`/page/prove?nonce=${nonce}`, { method: "POST", signal: AbortSignal.timeout(proofTime) });
  const { run, proofs } = (await response.json()) as { run: string; proofs: string[] };
  const secret = Uint8Array.from(key.match(/../g) ?? [], (pair) => parseInt(pair, 16));
  const hash = encode(hex(await crypto.subtle.digest("SHA-256", secret)));
  const signer = await crypto.subtle.importKey("raw", hash, { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  const sign = async (text: string) => new Uint8Array(await crypto.subtle.sign("HMAC", signer, encode(text)));
  if (!proofs.includes(hex(await sign(`proof ${host} ${run} ${nonce}`))))
    throw new Error("The port is not held by the daemon that this page is paired with.");
  return hex((await sign(`ticket ${run}`)).map((byte, i) => byte ^ (secret[i] ?? 0)));
}

export function admitted(ticket: string, welcome: Welcome): void {
  known = welcome;
  ownId.value = welcome.browser;
  localStorage.setItem(storageName, ticket);
}

export function refused(ticket: string): void {
  known = undefined;
  if (localStorage.getItem(storageName) === ticket) localStorage.removeItem(storageName);
}

/** Takes up the ticket that another tab of this browser gets, while this one wants one. */
export function onPairedElsewhere(wanted: () => boolean, then: () => unknown): void {
  addEventListener("storage", (event) => {
    if (event.key !== storageName || !event.newValue || !wanted()) return;
    known = undefined;
    then();
  });
}

/** Trades the address's one-time code for a ticket, and returns what else it names: a folder, a view. */
export async function pair(): Promise<URLSearchParams | null> {
  const given = new URLSearchParams(location.hash.slice(1));
  const code = given.get("pair");
  if (!code) return null;
  history.replaceState(null, "", "/");
  const response = await fetch("/page/pair", { method: "POST", body: JSON.stringify({ code }) }).catch(() => null);
  addressSpent.value = !response?.ok;
  if (!response?.ok) return null;
  localStorage.setItem(storageName, ((await response.json()) as { ticket: string }).ticket);
  known = undefined;
  return given;
}
