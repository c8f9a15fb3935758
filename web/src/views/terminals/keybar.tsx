import type { Terminal } from "@xterm/xterm";

/** The keys that a phone's keyboard lacks. */
export function KeyBar({ terminal }: { terminal: Terminal }) {
  const arrow = (letter: string) => () => (terminal.modes.applicationCursorKeysMode ? "\x1bO" : "\x1b[") + letter;
  const keys: Record<string, () => string> = {
    Esc: () => "\x1b",
    Tab: () => "\t",
    "^C": () => "\x03",
    "←": arrow("D"),
    "↓": arrow("B"),
    "↑": arrow("A"),
    "→": arrow("C"),
    "⏎": () => "\r",
  };
  return (
    <div class="keybar" data-repeats>
      {Object.entries(keys).map(([name, bytes]) => (
        // A press that took the focus would put the phone's keyboard away.
        <button type="button" key={name} onMouseDown={(event) => event.preventDefault()} onClick={() => terminal.input(bytes())}>
          {name}
        </button>
      ))}
    </div>
  );
}
