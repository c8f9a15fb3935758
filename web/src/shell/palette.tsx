import { BellRing, Search, SunMoon } from "lucide";
import { useState } from "preact/hooks";
import { closeLayer, layerOpen, openLayer } from "../ui/layer";
import { composing, Icon } from "../ui/parts";
import { dark, theme } from "../ui/prefs";
import { attempt } from "../ui/toast";
import { words } from "../ui/words";
import { jump } from "./attention";
import { type Command, currentView, shortcut, type View } from "./view";
import { mainViews, views } from "./views";

export const t = words({
  search: ["Search and commands", "搜索与命令"],
  placeholder: ["Find a terminal, a view or a command…", "查找终端、视图或命令…"],
  none: ["Nothing matches.", "没有匹配项。"],
  jump: ["Go to what needs you", "跳到需要你处理的事项"],
  theme: ["Switch between light and dark", "切换浅色/深色主题"],
});

export const paletteKey = "KeyK";
export const jumpKey = "KeyJ";
const maxListed = 60;

const keyOf = (view: View) => (view.under ? undefined : `Digit${mainViews.indexOf(view) + 1}`);

const commands = (): Command[] => [
  { label: t("jump"), icon: BellRing, key: jumpKey, run: jump },
  ...views.flatMap((view) => view.commands?.() ?? []),
  ...views.map((view) => ({ label: view.title(), icon: view.icon, key: keyOf(view), run: () => (currentView.value = view.id) })),
  { label: t("theme"), icon: SunMoon, run: () => (theme.value = dark.value ? "light" : "dark") },
];

export const openPalette = () => openLayer({ kind: "palette", label: t("search"), body: <Palette /> });

/** Takes the page's keys before a terminal can. Shells and browsers leave Alt+Shift mostly free. */
export function onShortcut(event: KeyboardEvent): void {
  if (!event.altKey || !event.shiftKey || event.ctrlKey || event.metaKey || layerOpen()) return;
  const run = event.code === paletteKey ? openPalette : commands().find((command) => command.key === event.code)?.run;
  if (!run) return;
  event.preventDefault();
  event.stopPropagation();
  if (!event.repeat) void attempt(run);
}

function Palette() {
  const [query, setQuery] = useState("");
  const [chosen, setChosen] = useState(0);
  const terms = query.toLowerCase().split(/\s+/);
  const found = commands()
    .filter((command) => terms.every((term) => `${command.label} ${command.note ?? ""}`.toLowerCase().includes(term)))
    .slice(0, maxListed);

  function run(command?: Command) {
    if (!command) return;
    closeLayer();
    void attempt(command.run);
  }

  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: found.length - 1 }[event.key];
    if (composing(event) || (step === undefined && event.key !== "Enter")) return;
    event.preventDefault();
    if (step === undefined) run(found[chosen]);
    else setChosen((chosen + step) % found.length);
  }

  return (
    <>
      <header>
        <Icon of={Search} />
        <input
          role="combobox"
          aria-expanded
          aria-controls="commands"
          aria-activedescendant={`command-${chosen}`}
          aria-label={t("search")}
          placeholder={t("placeholder")}
          onInput={(event) => {
            setQuery(event.currentTarget.value);
            setChosen(0);
          }}
          onKeyDown={onKeyDown}
        />
      </header>
      <div id="commands" role="listbox">
        {found.map((command, i) => (
          <button
            type="button"
            tabIndex={-1}
            id={`command-${i}`}
            role="option"
            aria-selected={i === chosen}
            onClick={() => run(command)}
            ref={(item) => void (i === chosen && item?.scrollIntoView({ block: "nearest" }))}
          >
            <Icon of={command.icon} size={15} />
            <span class="clip">{command.label}</span>
            <small class="clip">{command.note}</small>
            {command.key && <kbd>{shortcut(command.key)}</kbd>}
          </button>
        ))}
        {found.length === 0 && <p class="muted">{t("none")}</p>}
      </div>
    </>
  );
}
