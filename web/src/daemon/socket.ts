// The page's one connection to the daemon. Everything it does is a tool call.
import { type Signal, signal } from "@preact/signals";
import { words } from "../ui/words";
import { admitted, nextTicket, onPairedElsewhere, proxied, refused, type Welcome } from "./pairing";
import type { Notes, Tools } from "./tools.gen";

const t = words({
  offline: ["Deskrig is not connected, so nothing was done.", "未连接到 Deskrig，操作未执行。"],
  dropped: ["The connection was lost, so the outcome is unknown.", "连接已断开，操作结果未知。"],
});

export const link = signal<"starting" | "online" | "offline" | "unpaired">("starting");

/** A tool's failure. */
export class Fault extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly body = "",
  ) {
    super(message);
  }
}

/** A workspace on another machine is named "host://folder". Calls about it are made from home. */
export function remotePlace(dir: string): { host: string; cwd: string } | undefined {
  const [, host, cwd] = /^([^/\\]+):\/\/(.*)/s.exec(dir) ?? [];
  return host && cwd ? { host, cwd } : undefined;
}

export type Input<Name extends keyof Tools> = Tools[Name]["input"];
export type Output<Name extends keyof Tools> = Tools[Name]["output"] & Notes & { body: string };

export interface CallOptions {
  /** The workspace to call from. */
  dir?: string;
  onProgress?: (message: string) => void;
}

/** What an agent has to tell the person, with the notify tool. */
export interface Notice {
  from: string;
  title?: string;
  message: string;
  on_desktop?: boolean;
}

export const lastNotice = signal<Notice>();

interface Message {
  notice?: Notice;
  ready?: Welcome;
  changed?: string;
  id?: number;
  progress?: string;
  head?: { ok: boolean; error?: { code: string; message: string } };
  body?: string;
  ended?: boolean;
}

interface Listener {
  message(message: Message): void;
  bytes?(data: Uint8Array): void;
  dropped(): void;
}

const unpairedStatus = 4401;
const idSize = 4;
const pieceSize = 32 << 10;

let socket: WebSocket | undefined;
let retry: number | undefined;
let attempts = 0;
let failures = 0;
let lastId = 0;
const listeners = new Map<number, Listener>();
const versions = new Map<string, Signal<number>>();

/** A signal that changes whenever the daemon announces a change of topic. */
export function version(topic: string): Signal<number> {
  const known = versions.get(topic) ?? signal(0);
  versions.set(topic, known);
  return known;
}

/** Connects afresh, and from then on again whenever the connection is lost. */
export async function connect(): Promise<void> {
  drop();
  const attempt = ++attempts;
  const ticket = await nextTicket().catch(() => undefined);
  if (attempt !== attempts) return;
  if (ticket) dial(ticket);
  else if (ticket === null) link.value = "unpaired";
  else retryLater();
}

function retryLater(): void {
  drop();
  link.value = "offline";
  retry = setTimeout(connect, Math.min(200 * 2 ** failures++, 2000));
}

function dial(ticket: string): void {
  const opened = new WebSocket(`${proxied ? "wss" : "ws"}://${location.host}/page/socket`);
  socket = opened;
  opened.binaryType = "arraybuffer";
  opened.onopen = () => opened.send(ticket);
  opened.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => receive(data, ticket);
  opened.onclose = ({ code }) => {
    if (code !== unpairedStatus) return retryLater();
    refused(ticket);
    void connect();
  };
}

onPairedElsewhere(() => link.value !== "online", connect);

function drop(): void {
  clearTimeout(retry);
  if (link.value === "online") link.value = "offline";
  if (socket) {
    socket.onclose = socket.onmessage = null;
    socket.close();
  }
  socket = undefined;
  for (const listener of listeners.values()) listener.dropped();
  listeners.clear();
}

function receive(data: string | ArrayBuffer, ticket: string): void {
  if (typeof data !== "string") {
    listeners.get(new DataView(data).getUint32(0))?.bytes?.(new Uint8Array(data, idSize));
    return;
  }
  const message = JSON.parse(data) as Message;
  if (message.ready) {
    admitted(ticket, message.ready);
    failures = 0;
    link.value = "online";
  }
  if (message.notice) lastNotice.value = message.notice;
  if (message.changed) version(message.changed).value++;
  if (message.id) {
    const listener = listeners.get(message.id);
    if (message.ended) listeners.delete(message.id);
    listener?.message(message);
  }
}

function start(tool: string, args: object, dir: string | undefined, listener: Listener): number {
  listeners.set(++lastId, listener);
  socket?.send(JSON.stringify({ id: lastId, tool, dir: dir && !remotePlace(dir) ? dir : undefined, args }));
  return lastId;
}

const faultOf = ({ head, body }: Message) => head?.error && new Fault(head.error.code, head.error.message, body);

/** Calls a tool, and gives its fields and body, or throws its Fault. */
export function call<Name extends keyof Tools>(tool: Name, args?: Input<Name>, options: CallOptions = {}): Promise<Output<Name>> {
  if (link.peek() !== "online") return Promise.reject(new Fault("UNAVAILABLE", t("offline")));
  return new Promise((resolve, reject) => {
    start(tool, args ?? {}, options.dir, {
      message(message) {
        if (message.progress) options.onProgress?.(message.progress);
        if (message.head?.ok) resolve({ ...message.head, body: message.body ?? "" } as Output<Name>);
        else if (message.head) reject(faultOf(message));
      },
      dropped: () => reject(new Fault("OUTCOME_UNKNOWN", t("dropped"))),
    });
  });
}

export interface Stream {
  send(data: Uint8Array): void;
  /** The daemon sends only a little more than has been reported as drawn. */
  drawn(count: number): void;
  close(): void;
}

/** Calls a tool that goes on to exchange bytes. The link must be online. */
export function openStream<Name extends keyof Tools>(
  tool: Name,
  args: Input<Name>,
  dir: string,
  { opened, bytes, ended }: { opened?(result: Output<Name>): void; bytes(data: Uint8Array): void; ended?(fault?: Fault): void },
): Stream {
  function message(news: Message): void {
    if (news.head?.ok) opened?.({ ...news.head, body: "" } as Output<Name>);
    if (news.ended) ended?.(faultOf(news));
  }
  const id = start(tool, args, dir, { bytes, message, dropped() {} });
  const send = (data: string | Uint8Array<ArrayBuffer>) => listeners.has(id) && socket?.send(data);
  return {
    send(data) {
      for (let at = 0; at < data.length; at += pieceSize) {
        const piece = data.subarray(at, at + pieceSize);
        const frame = new Uint8Array(idSize + piece.length);
        new DataView(frame.buffer).setUint32(0, id);
        frame.set(piece, idSize);
        send(frame);
      }
    },
    drawn: (count) => send(JSON.stringify({ id, drawn: count })),
    close() {
      send(JSON.stringify({ id, cancel: true }));
      listeners.delete(id);
    },
  };
}
