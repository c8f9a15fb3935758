// Plays scripts of output and resizes into the page's own xterm.js, and prints what it then shows.
const { createRequire } = require("node:module");
const { readFileSync } = require("node:fs");
const library = createRequire(`${process.cwd()}/`);
const { Terminal } = library("@xterm/xterm");
const { Unicode11Addon } = library("@xterm/addon-unicode11");

function play([size, ...steps]) {
  const terminal = new Terminal({ cols: size.Cols, rows: size.Rows, scrollback: 10_000, allowProposedApi: true });
  terminal.loadAddon(new Unicode11Addon());
  terminal.unicode.activeVersion = "11";
  for (const { Output, Cols, Rows } of steps) {
    if (Cols) terminal.resize(Cols, Rows);
    else terminal._core.writeSync(Output);
  }
  const buffer = terminal.buffer.active;
  const rows = Array.from({ length: buffer.length }, (_, y) => buffer.getLine(y));
  const text = rows.map((row) => (row.isWrapped ? "" : "\n") + row.translateToString(true)).join("");
  const tidy = (lines) => lines.replace(/ +$/gm, "").trimEnd();
  return {
    Text: tidy(text),
    Screen: tidy(rows.slice(buffer.baseY).map((row) => row.translateToString(true)).join("\n")),
    X: Math.min(buffer.cursorX, terminal.cols - 1),
    Y: buffer.cursorY,
  };
}

console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(play)));
