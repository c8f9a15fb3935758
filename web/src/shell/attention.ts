// Tells the person what waits for them: in the title, a toast or a notification.
import { computed, effect, untracked } from "@preact/signals";
import { proxied } from "../daemon/pairing";
import { lastNotice } from "../daemon/socket";
import { toast } from "../ui/toast";
import { words } from "../ui/words";
import { currentView, type Need } from "./view";
import { views } from "./views";

const t = words({ show: ["Show", "查看"], nobody: ["Nothing is waiting for you.", "没有需要你处理的事项。"] });

export const needs = computed(() => views.flatMap((view) => view.needs?.() ?? []).sort((a, b) => a.rank - b.rank));
export const openView = computed(() => views.find((view) => view.id === currentView.value) ?? views[0]);

let visited = "";

/** Goes to the most pressing need, or from that one on to the next. */
export function jump(): void {
  const all = needs.value;
  const next = all[(all.findIndex((need) => need.id === visited && need.shown) + 1) % all.length];
  visited = next?.id ?? "";
  if (next) next.go();
  else toast({ tone: "good", text: t("nobody") });
}

/** Shows the browser's own notification, if the page is in the background and may. */
function notify(title: string, body: string, tag: string, go?: () => void): Notification | undefined {
  if (document.hasFocus() || !("Notification" in window) || Notification.permission !== "granted") return;
  try {
    const notification = new Notification(title, { body, tag, icon: "/assets/icon.svg" });
    notification.onclick = () => {
      focus();
      go?.();
    };
    return notification;
  } catch {
    // Phones' browsers leave notifications to service workers.
  }
}

/** Returns a way to take back what was said, once the need has passed. */
function announce(need: Need): () => void {
  const dismiss = need.shown ? undefined : toast({ tone: need.tone, text: need.text, action: { label: t("show"), run: need.go } });
  const notification = notify("Deskrig", need.text, need.id, need.go);
  return () => {
    dismiss?.();
    notification?.close();
  };
}

/** Shows what agents tell the person, until the returned function is called. */
export function watchNotices(): () => void {
  return effect(() => {
    const notice = lastNotice.value;
    if (!notice) return;
    const title = [notice.from, notice.title].filter(Boolean).join(" · ");
    toast({ tone: "attention", text: `${title}: ${notice.message}`, lasting: true });
    if (proxied || !notice.on_desktop) notify(title, notice.message, `${title} ${notice.message}`);
    lastNotice.value = undefined;
  });
}

/** Follows the needs until the returned function is called. */
export function watchNeeds(): () => void {
  const told = new Map<string, () => void>();
  return effect(() => {
    const all = needs.value;
    // The desktop driver refuses input to windows whose title ends like this.
    document.title = `${all.length ? `(${all.length}) ` : ""}${openView.value?.title()} — Deskrig`;
    for (const [id, withdraw] of told) {
      if (all.some((need) => need.id === id)) continue;
      withdraw();
      told.delete(id);
    }
    for (const need of all.filter(({ id }) => !told.has(id))) {
      const withdraw = untracked(() => announce(need));
      told.set(need.id, withdraw);
    }
  });
}
