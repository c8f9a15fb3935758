import { signal } from "@preact/signals";
import { X } from "lucide";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Button, Dot, type Tone } from "./parts";
import { words } from "./words";

const t = words({ dismiss: ["Dismiss", "关闭"] });

interface Toast {
  tone: Tone;
  text: string;
  /** It stays until it is dismissed. */
  lasting?: boolean;
  action?: { label: string; run: () => unknown };
}

const maxShown = 4;
const toasts = signal<Toast[]>([]);
const dismiss = (gone: Toast) => (toasts.value = toasts.peek().filter((other) => other !== gone));

/** Returns a way to take it back. */
export function toast(shown: Toast): () => void {
  const others = toasts.peek().filter((other) => other.text !== shown.text);
  const spare = others.length < maxShown ? undefined : (others.find((other) => !other.lasting) ?? others[0]);
  toasts.value = [...others.filter((other) => other !== spare), shown];
  if (!shown.lasting) setTimeout(() => dismiss(shown), shown.tone === "bad" ? 15_000 : 6000);
  return () => dismiss(shown);
}

/** Runs what a person asked for, and tells them if it failed. */
export async function attempt(action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (cause) {
    toast({ tone: "bad", text: cause instanceof Error ? cause.message : String(cause) });
  }
}

function act(shown: Toast): unknown {
  dismiss(shown);
  return shown.action?.run();
}

export function Toasts() {
  const element = useRef<HTMLDivElement>(null);
  const failure = toasts.value.findLast(({ tone }) => tone === "bad");
  // What failed in a dialog must show above it, and the layer that was opened last is on top.
  useLayoutEffect(() => {
    if (!failure || !element.current || !document.querySelector("dialog[open]")) return;
    element.current.popover = "manual";
    element.current.showPopover();
    return () => element.current?.removeAttribute("popover");
  }, [failure]);
  return (
    <div class="toasts" role="status" ref={element}>
      {toasts.value.map((shown) => (
        <div class="toast" key={shown.text}>
          <Dot tone={shown.tone} />
          <p>{shown.text}</p>
          {shown.action && <Button label={shown.action.label} onClick={() => act(shown)} />}
          <Button look="icon" icon={X} label={t("dismiss")} onClick={() => dismiss(shown)} />
        </div>
      ))}
    </div>
  );
}
