// Tells the person what waits for them: in the title, a toast or a notification.
import { computed, effect, untracked } from "@preact/signals";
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

function announce(need: Need): Notification | undefined {
  if (!need.shown) toast({ tone: need.tone, text: need.text, action: { label: t("show"), run: need.go } });
  if (document.hasFocus() || !("Notification" in window) || Notification.permission !== "granted") return;
  const notification = new Notification("Deskrig", { body: need.text, tag: need.id, icon: "/assets/icon.svg" });
  notification.onclick = () => {
    focus();
    need.go();
  };
  return notification;
}

/** Follows the needs until the returned function is called. */
export function watchNeeds(): () => void {
  const told = new Map<string, Notification | undefined>();
  return effect(() => {
    const all = needs.value;
    // The desktop driver refuses input to windows whose title ends like this.
    document.title = `${all.length ? `(${all.length}) ` : ""}${openView.value?.title()} — Deskrig`;
    for (const [id, notification] of told) {
      if (all.some((need) => need.id === id)) continue;
      notification?.close();
      told.delete(id);
    }
    for (const need of all)
      if (!told.has(need.id))
        told.set(
          need.id,
          untracked(() => announce(need)),
        );
  });
}
