import { SearchAddon } from "@xterm/addon-search";
import type { Terminal } from "@xterm/xterm";
import { ChevronDown, ChevronUp, X } from "lucide";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Button, composing } from "../../ui/parts";
import { dark } from "../../ui/prefs";
import { t } from "./words";

/** A Find that only comes back into sight leaves the keyboard to its terminal. */
const answered = new WeakSet<object>();

/** Searches a terminal's screen and scrollback, from the newest text back. Each new request gives its field the keyboard. */
export function Finder({ terminal, request, onClose }: { terminal: Terminal; request: object; onClose: () => void }) {
  const search = useMemo(() => new SearchAddon(), [terminal]);
  const input = useRef<HTMLInputElement>(null);
  const [tally, setTally] = useState("");

  useLayoutEffect(() => {
    terminal.loadAddon(search);
    search.onDidChangeResults(({ resultIndex, resultCount }) =>
      setTally(resultCount ? `${resultIndex < 0 ? "…" : resultIndex + 1}/${resultCount}` : t("noMatch")),
    );
    return () => search.dispose();
  }, [search]);

  useLayoutEffect(() => {
    if (answered.has(request)) return;
    answered.add(request);
    input.current?.focus();
    input.current?.select();
  }, [request]);

  function find(back: boolean, incremental = false) {
    const text = input.current?.value ?? "";
    const [match, active] = dark.value ? ["#57481f", "#8a6a14"] : ["#fdeebc", "#ffcf5c"];
    const decorations = {
      matchBackground: match,
      matchOverviewRuler: match,
      activeMatchBackground: active,
      activeMatchColorOverviewRuler: active,
    };
    search[back ? "findPrevious" : "findNext"](text, { incremental, decorations });
    if (!text) setTally("");
  }

  function close() {
    search.clearDecorations();
    onClose();
    terminal.focus();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (composing(event)) return;
    if (event.key === "Escape") close();
    if (event.key === "Enter") find(!event.shiftKey);
  }

  return (
    <search class="finder" data-repeats>
      <input ref={input} aria-label={t("find")} placeholder={t("find")} onInput={() => find(true, true)} onKeyDown={onKeyDown} />
      <output>{tally}</output>
      <Button look="icon" icon={ChevronUp} label={t("findPrevious")} onClick={() => find(true)} />
      <Button look="icon" icon={ChevronDown} label={t("findNext")} onClick={() => find(false)} />
      <Button look="icon" icon={X} label={t("close")} onClick={close} />
    </search>
  );
}
