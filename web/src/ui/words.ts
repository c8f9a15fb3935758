import { chinese } from "./prefs";

type Phrase = readonly [english: string, chinese: string];

export interface Words<Key extends string> {
  (key: Key, values?: Record<string, string | number>): string;
  /** Translates a word that the daemon sent, or leaves an unknown one as it is. */
  or(key: string, values?: Record<string, string | number>): string;
}

/** Declares a module's own phrases. "{name}" in one is filled from values. */
export function words<Key extends string>(phrases: Record<Key, Phrase>): Words<Key> {
  const translate = (key: Key, values: Record<string, string | number> = {}) =>
    phrases[key][chinese.value ? 1 : 0].replace(/\{(\w+)\}/g, (_, name: string) => String(values[name]));
  const or: Words<Key>["or"] = (key, values) => (Object.hasOwn(phrases, key) ? translate(key as Key, values) : key);
  return Object.assign(translate, { or });
}
