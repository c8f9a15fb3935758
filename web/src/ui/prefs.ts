// Choices that belong to this browser rather than to the daemon.
import { computed, effect, type Signal, signal } from "@preact/signals";

/** A signal that survives a reload. The "1" in its name is the format's version. */
export function remembered<T extends string | number | boolean | object>(name: string, initial: T): Signal<T> {
  const key = `deskrig.1.${name}`;
  const stored: unknown = JSON.parse(localStorage.getItem(key) ?? "null");
  const value = signal(stored !== null && typeof stored === typeof initial ? (stored as T) : initial);
  effect(() => localStorage.setItem(key, JSON.stringify(value.value)));
  return value;
}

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
export const dark = computed(() => (theme.value === "auto" ? systemDark.value : theme.value === "dark"));
export const chinese = computed(() => (language.value === "auto" ? navigator.language : language.value).startsWith("zh"));
export const locale = computed(() => (chinese.value ? "zh-CN" : navigator.language.startsWith("en") ? navigator.language : "en"));
export const mac = /Mac|iP/.test(navigator.platform);

effect(() => {
  document.documentElement.lang = locale.value;
  document.documentElement.dataset.theme = dark.value ? "dark" : "light";
});
