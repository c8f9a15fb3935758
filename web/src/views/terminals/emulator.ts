// An xterm.js terminal that only draws: output cannot answer, copy or navigate.
import "@xterm/xterm/css/xterm.css";
import { Unicode11Addon } from "@xterm/addon-unicode11";
import { WebLinksAddon } from "@xterm/addon-web-links";
import { Terminal } from "@xterm/xterm";
import { ask } from "../../ui/layer";
import { mac } from "../../ui/prefs";
import { attempt } from "../../ui/toast";
import { t } from "./words";

const scrollback = 10_000;

export function newEmulator(): Terminal {
  const terminal = new Terminal({
    allowProposedApi: true,
    scrollback,
    fontFamily: getComputedStyle(document.documentElement).getPropertyValue("--mono"),
    macOptionClickForcesSelection: true,
    // A link's text can differ from its target, so the target is shown first.
    linkHandler: {
      activate: (event, url) =>
        wantsLink(event) && ask({ title: t("openLink"), text: new URL(url).href, verb: t("open"), run: () => openLink(url) }),
    },
  });
  terminal.loadAddon(new Unicode11Addon());
  terminal.unicode.activeVersion = "11";
  terminal.loadAddon(new WebLinksAddon((event, url) => wantsLink(event) && openLink(url)));
  terminal.attachCustomKeyEventHandler(
    (event) => !isClipboardKey(terminal, event) && !(terminal.options.disableStdin && event.key === "Tab"),
  );
  ignoreQueries(terminal);
  return terminal;
}

/** Resizes a terminal, and keeps at its top the line that a person who has scrolled back has there. */
export function resizeInPlace(terminal: Terminal, { cols, rows }: { cols: number; rows: number }): void {
  if (cols === terminal.cols && rows === terminal.rows) return;
  const buffer = terminal.buffer.active;
  let top = buffer.viewportY;
  // A row that only continues a line may be gone afterwards.
  while (top > 0 && buffer.getLine(top)?.isWrapped) top--;
  const marker = buffer.viewportY < buffer.baseY ? terminal.registerMarker(top - buffer.baseY - buffer.cursorY) : undefined;
  terminal.resize(cols, rows);
  if (!marker) return;
  // xterm.js learns how far it can scroll only with the next frame.
  requestAnimationFrame(() => {
    if (!marker.isDisposed) terminal.scrollToLine(marker.line);
    marker.dispose();
  });
}

/** xterm.js 6 scrolls only by wheel. At either end of the scrollback, the swipe is left to the page. */
export function scrollByTouch(terminal: Terminal): void {
  const { element } = terminal;
  let lastY = 0;
  function onMove(event: TouchEvent): void {
    const [finger, second] = event.touches;
    if (!element || !finger || second) return;
    const { viewportY, baseY } = terminal.buffer.active;
    const rowHeight = element.clientHeight / terminal.rows;
    const up = finger.clientY > lastY;
    if (up ? viewportY === 0 : viewportY === baseY) return;
    if (event.cancelable) event.preventDefault();
    const rows = Math.trunc((lastY - finger.clientY) / rowHeight);
    lastY -= rows * rowHeight;
    terminal.scrollLines(rows);
  }
  element?.addEventListener("touchstart", ({ touches }) => (lastY = touches[0]?.clientY ?? 0), { passive: true });
  element?.addEventListener("touchmove", onMove, { passive: false });
}

const wantsLink = (event: MouseEvent) => (mac ? event.metaKey : event.ctrlKey);
const openLink = (url: string) => void window.open(url, "_blank", "noopener,noreferrer");

export const copySelection = (terminal: Terminal) => navigator.clipboard.writeText(terminal.getSelection());

/** Ctrl+C copies while text is selected. Ctrl+Shift+V is left to the browser, which pastes. */
function isClipboardKey(terminal: Terminal, event: KeyboardEvent): boolean {
  if (mac || !event.ctrlKey || event.altKey) return false;
  const key = event.key.toLowerCase();
  if (key !== "c" || (!event.shiftKey && !terminal.hasSelection())) return key === "v" && event.shiftKey;
  event.preventDefault();
  if (event.type === "keydown" && terminal.hasSelection()) {
    void attempt(() => copySelection(terminal));
    terminal.clearSelection();
  }
  return true;
}

/** The daemon answers a program's queries. A second answer would arrive as typing. */
function ignoreQueries({ parser }: Terminal): void {
  const queries = [
    { final: "c" },
    { prefix: ">", final: "c" },
    { final: "n" },
    { prefix: "?", final: "n" },
    { intermediates: "$", final: "p" },
    { prefix: "?", intermediates: "$", final: "p" },
  ];
  for (const query of queries) parser.registerCsiHandler(query, () => true);
  parser.registerDcsHandler({ intermediates: "$", final: "q" }, () => true);
  for (const color of [4, 10, 11, 12]) parser.registerOscHandler(color, (data) => data.includes("?"));
}
