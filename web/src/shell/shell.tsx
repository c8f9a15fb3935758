import "./shell.css";
import { BellRing, CircleAlert, Menu, Search, Unplug, X } from "lucide";
import { useErrorBoundary, useLayoutEffect, useRef } from "preact/hooks";
import { addressSpent, proxied } from "../daemon/pairing";
import { link } from "../daemon/socket";
import { closeLayer, Layer } from "../ui/layer";
import { Badge, Button, Copyable, Empty, Icon } from "../ui/parts";
import { narrow } from "../ui/prefs";
import { Toasts } from "../ui/toast";
import { words } from "../ui/words";
import { jump, needs, openView, watchNeeds, watchNotices } from "./attention";
import { jumpKey, onShortcut, openPalette, paletteKey, t as paletteWords } from "./palette";
import { currentView, shortcut, type View } from "./view";
import { mainViews, views } from "./views";

const t = words({
  menu: ["Menu", "菜单"],
  closeMenu: ["Close the menu", "关闭菜单"],
  unreachable: ["Deskrig cannot be reached. Reconnecting…", "无法连接到 Deskrig，正在重新连接…"],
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
      <Copyable text={proxied ? "deskrig open --phone" : addressSpent.value ? "deskrig open --print" : "deskrig open"} />
    </main>
  );
}

function Workbench() {
  useLayoutEffect(watchNeeds, []);
  useLayoutEffect(watchNotices, []);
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
      {!narrow.value && <Sidebar />}
      <main>
        {narrow.value && <Topbar />}
        {link.value === "offline" && (
          <div class="offline" role="alert">
            <Icon of={Unplug} />
            {proxied ? (
              <p>{t("unreachable")}</p>
            ) : (
              <p>
                {t("offline")} <code>deskrig open</code>
              </p>
            )}
          </div>
        )}
        {view && <Siblings of={view} />}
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

/** On a narrow screen the sidebar is a modal dialog, which holds the focus and closes on Escape. */
function Topbar() {
  const drawer = useRef<HTMLDialogElement>(null);
  // It closes before the button acts, which may then move the focus or open a dialog of its own.
  function closeOnChoice({ target }: MouseEvent) {
    if (target === drawer.current || (target as Element).closest("button")) drawer.current?.close();
  }
  return (
    <header class="topbar">
      <Button look="icon" icon={Menu} label={t("menu")} onClick={() => drawer.current?.showModal()} />
      <strong class="spacer">Deskrig</strong>
      <NeedsYou />
      <dialog class="drawer" ref={drawer} aria-label={t("menu")} onClickCapture={closeOnChoice}>
        <Sidebar onClose={() => drawer.current?.close()} />
      </dialog>
    </header>
  );
}

/** The views that share an entry of the sidebar. */
function Siblings({ of }: { of: View }) {
  const main = of.under ?? of.id;
  const siblings = views.filter(({ id, under }) => (under ?? id) === main);
  return siblings.length < 2 ? null : (
    <nav class="siblings">
      {siblings.map((view) => (
        <button type="button" key={view.id} data-view={view.id} aria-current={view === of} onClick={() => (currentView.value = view.id)}>
          {view.title()}
        </button>
      ))}
    </nav>
  );
}

function Sidebar({ onClose }: { onClose?: () => void }) {
  return (
    <aside class="sidebar">
      <header>
        <img src="/assets/icon.svg" alt="" width={22} height={22} />
        <strong class="spacer">Deskrig</strong>
        <Button look="icon" icon={Search} label={paletteWords("search")} hint={shortcut(paletteKey)} onClick={openPalette} />
        {onClose && <Button look="icon" icon={X} label={t("closeMenu")} onClick={onClose} />}
      </header>
      <nav>
        {mainViews.map((view, i) => {
          const badge = view.badge?.();
          return (
            <button
              type="button"
              class="entry"
              key={view.id}
              data-view={view.id}
              title={shortcut(`Digit${i + 1}`)}
              aria-current={view.id === (openView.value?.under ?? openView.value?.id)}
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
