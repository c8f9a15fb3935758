import "./shell.css";
import { signal } from "@preact/signals";
import { BellRing, CircleAlert, Menu, Search, Unplug } from "lucide";
import { useErrorBoundary, useLayoutEffect } from "preact/hooks";
import { addressSpent } from "../daemon/pairing";
import { link } from "../daemon/socket";
import { closeLayer, Layer } from "../ui/layer";
import { Badge, Button, Copyable, Empty, Icon } from "../ui/parts";
import { narrow } from "../ui/prefs";
import { Toasts } from "../ui/toast";
import { words } from "../ui/words";
import { jump, needs, openView, watchNeeds } from "./attention";
import { jumpKey, onShortcut, openPalette, paletteKey, t as paletteWords } from "./palette";
import { currentView, shortcut, type View } from "./view";
import { views } from "./views";

const t = words({
  menu: ["Menu", "菜单"],
  closeMenu: ["Close the menu", "关闭菜单"],
  needsOne: ["1 needs you", "1 项等你处理"],
  needsMany: ["{n} need you", "{n} 项等你处理"],
  offline: ["Deskrig is not running. Reconnecting… To start it, run", "Deskrig 未在运行，正在重新连接…如需启动，请运行"],
  broken: ["This view could not be shown", "无法显示此视图"],
  retry: ["Try again", "重试"],
  pair: ["Pair this browser", "配对此浏览器"],
  pairText: [
    "The workbench opens only from a one-time address. Run this in your own terminal:",
    "工作台只能通过一次性地址打开。请在你自己的终端中运行：",
  ],
  spent: [
    "That address has been used, has expired or is another user's. Run this for a new one:",
    "该地址已被使用、已过期或属于其他用户。运行以下命令获取新地址：",
  ],
});

const drawerOpen = signal(false);

export function Shell() {
  if (link.value === "starting") return null;
  return link.value === "unpaired" ? <Gate /> : <Workbench />;
}

function Gate() {
  useLayoutEffect(() => {
    document.title = `${t("pair")} — Deskrig`;
  });
  return (
    <main class="gate empty">
      <img src="/assets/icon.svg" alt="" width={48} height={48} />
      <h2>{t("pair")}</h2>
      <p>{t(addressSpent.value ? "spent" : "pairText")}</p>
      <Copyable text={addressSpent.value ? "deskrig open --print" : "deskrig open"} />
    </main>
  );
}

function Workbench() {
  useLayoutEffect(watchNeeds, []);
  useLayoutEffect(() => {
    addEventListener("keydown", onShortcut, true);
    return () => {
      removeEventListener("keydown", onShortcut, true);
      closeLayer();
    };
  }, []);
  const view = openView.value;
  return (
    <div class="shell" data-link={link.value}>
      {(!narrow.value || drawerOpen.value) && <Sidebar />}
      {narrow.value && drawerOpen.value && (
        <button type="button" class="scrim" aria-label={t("closeMenu")} onClick={() => (drawerOpen.value = false)} />
      )}
      <main>
        {narrow.value && (
          <header class="topbar">
            <Button look="icon" icon={Menu} label={t("menu")} onClick={() => (drawerOpen.value = true)} />
            <strong class="spacer">Deskrig</strong>
            <NeedsYou />
          </header>
        )}
        {link.value === "offline" && (
          <div class="offline" role="alert">
            <Icon of={Unplug} />
            <p>
              {t("offline")} <code>deskrig open</code>
            </p>
          </div>
        )}
        {view && <Contained key={view.id} Body={view.Body} />}
      </main>
      {views.map(({ id, Float }) => Float && <Float key={id} />)}
      <Toasts />
      <Layer />
    </div>
  );
}

/** A fault in one view must not take the sidebar and the approvals with it. */
function Contained({ Body }: Pick<View, "Body">) {
  const [fault, retry] = useErrorBoundary((cause) => reportError(cause)) as [unknown, () => void];
  if (!fault) return <Body />;
  return (
    <Empty icon={CircleAlert} title={t("broken")} text={String(fault)}>
      <Button label={t("retry")} onClick={retry} />
    </Empty>
  );
}

function NeedsYou() {
  const n = needs.value.length;
  return n === 0 ? null : (
    <button type="button" class="needs-you" title={paletteWords("jump")} onClick={jump}>
      <Icon of={BellRing} size={15} />
      <span class="clip spacer">{t(n === 1 ? "needsOne" : "needsMany", { n })}</span>
      <kbd>{shortcut(jumpKey)}</kbd>
    </button>
  );
}

function Sidebar() {
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: the clicks are those of the buttons inside, which keys make too
    <aside class="sidebar" onClick={() => (drawerOpen.value = false)}>
      <header>
        <img src="/assets/icon.svg" alt="" width={22} height={22} />
        <strong class="spacer">Deskrig</strong>
        <Button look="icon" icon={Search} label={paletteWords("search")} hint={shortcut(paletteKey)} onClick={openPalette} />
      </header>
      <nav>
        {views.map((view, i) => {
          const badge = view.badge?.();
          return (
            <button
              type="button"
              class="entry"
              key={view.id}
              data-view={view.id}
              title={shortcut(`Digit${i + 1}`)}
              aria-current={view === openView.value}
              onClick={() => (currentView.value = view.id)}
            >
              <Icon of={view.icon} />
              <span class="clip spacer">{view.title()}</span>
              {badge && badge.count > 0 && <Badge tone={badge.tone}>{badge.count}</Badge>}
            </button>
          );
        })}
      </nav>
      <div class="side">{views.map(({ id, Side }) => Side && <Side key={id} />)}</div>
      <NeedsYou />
    </aside>
  );
}
