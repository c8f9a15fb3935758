// Choices that belong to this browser rather than to the daemon.
import { computed, effect, type Signal, signal } from "@preact/signals";

/** The "1" in a stored name is the format's version. */
function stored<T extends string | number | boolean | object>(storage: Storage, name: string, initial: T): Signal<T> {
  const key = `deskrig.1.${name}`;
  const found: unknown = JSON.parse(storage.getItem(key) ?? "null");
  const value = signal(found !== null && typeof found === typeof initial ? (found as T) : initial);
  effect(() => {
    try {
      storage.setItem(key, JSON.stringify(value.value));
    } catch {
      // With the storage full, it lasts until the page is closed.
    }
  });
  return value;
}

/** A signal that survives a reload. */
export const remembered = <T extends string | number | boolean | object>(name: string, initial: T) => stored(localStorage, name, initial);

/** Text that the person has yet to send. It survives a reload of this tab, and is not left behind when that closes. */
export const drafted = (name: string) => stored<string>(sessionStorage, `draft.${name}`, "");

function media(query: string): Signal<boolean> {
  const list = matchMedia(query);
  const matches = signal(list.matches);
  list.addEventListener("change", () => (matches.value = list.matches));
  return matches;
}

export const language = remembered<"auto" | "en" | "zh">("language", "auto");
export const theme = remembered<"auto" | "light" | "dark">("theme", "auto");
export const fontSize = remembered<number>("fontSize", 13);
export const screenReader = remembered<boolean>("screenReader", false);

const systemDark = media("(prefers-color-scheme: dark)");
export const narrow = media("(max-width: 760px)");
/** There is no room for a column beside the sidebar and a wide view. */
export const compact = media("(max-width: 1100px)");
export const touch = media("(pointer: coarse)");
export const dark = computed(() => (theme.value === "auto" ? systemDark.value : theme.value === "dark"));
export const chinese = computed(() => (language.value === "auto" ? navigator.language : language.value).startsWith("zh"));
export const locale = computed(() => (chinese.value ? "zh-CN" : navigator.language.startsWith("en") ? navigator.language : "en"));
export const mac = /Mac|iP/.test(navigator.platform);

export const windowFocused = signal(document.hasFocus());
for (const name of ["focus", "blur"]) addEventListener(name, () => (windowFocused.value = name === "focus"));

effect(() => {
  document.documentElement.lang = locale.value;
  document.documentElement.dataset.theme = dark.value ? "dark" : "light";
});
