import { live } from "../daemon/live";
import { call } from "../daemon/socket";
import { words } from "../ui/words";

/** From the tightest to the loosest. */
export const modes = ["read_only", "strict", "standard", "trusted"] as const;

export const modeWords = words({
  read_only: ["Read only", "只读"],
  strict: ["Strict", "严格"],
  standard: ["Standard", "标准"],
  trusted: ["Trusted", "信任"],
});

export const tokens = live(async () => (await call("token_list")).tokens, { topics: ["audit"], gap: 500 });

/** The clients whose own mode holds in place of the general one. Of a token's and its client's, the tighter holds. */
export function ownModes(configured: Record<string, string>): [client: string, mode: string][] {
  const own = new Map(Object.entries(configured));
  for (const { name, mode } of tokens.data.value ?? []) {
    const tighter = modes.find((one) => one === mode || one === own.get(name));
    if (tighter) own.set(name, tighter);
  }
  return [...own].sort();
}
