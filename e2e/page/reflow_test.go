//go:build linux

package page_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/page/browser"
	"github.com/deskrig/deskrig/internal/terminal/escape"
	emulator "github.com/deskrig/deskrig/internal/terminal/screen"
)

// step is output, or else a size. A script starts with a size.
type step struct {
	Output     string
	Cols, Rows int
}

// shown is a terminal's state. Text is its scrollback and screen, as Copy gives them.
type shown struct {
	Text, Screen string
	X, Y         int
}

func playInXterm(t *testing.T, scripts [][]step) (results []shown) {
	web := filepath.Join(e2e.Checkout(), "web")
	e2e.Need(t, filepath.Join(web, "node_modules", ".bin", "tsc"))
	input, err := json.Marshal(scripts)
	e2e.Must(t, err)
	node := exec.Command(e2e.Need(t, "node"), filepath.Join(e2e.Checkout(), "e2e", "page", "testdata", "xterm.cjs"))
	node.Dir = web
	node.Stdin = bytes.NewReader(input)
	out := e2e.Run(t, node)
	if err := json.Unmarshal([]byte(out.Stdout), &results); err != nil {
		t.Fatalf("%v\n%s", err, out.Stderr)
	}
	return results
}

// randomScript is a shell's life: lines of any length, progress, clears, an editor, and resizes between them.
func randomScript(random *rand.Rand) []step {
	size := func() step { return step{Cols: 4 + random.IntN(30), Rows: 2 + random.IntN(8)} }
	pieces := []string{"a", "word", " ", "0123456789", "中", "终端文字", "e\u0301", "🚀", "\x1b[31m", "\x1b[m\x1b[K", "\x1b[1;4m"}
	text := func() string {
		var line strings.Builder
		for range random.IntN(14) {
			line.WriteString(pieces[random.IntN(len(pieces))])
		}
		return line.String()
	}
	script := []step{size()}
	for range 1 + random.IntN(25) {
		switch random.IntN(14) {
		case 0, 1, 2:
			script = append(script, size())
		case 3:
			script = append(script, step{Output: "$ "}, size(), step{Output: text() + "\r\n"})
		case 4:
			script = append(script, step{Output: "1%\r\x1b[K" + text() + "\r\n"})
		case 5:
			script = append(script, step{Output: "\x1b[H\x1b[2J\x1b[3J"})
		case 6:
			script = append(script, step{Output: "\x1b[?1049h\x1b[H" + text()}, size(), step{Output: "\x1b[?1049l"})
		case 7:
			script = append(script, step{Output: "\x1b[m" + strings.Repeat("row\r\n", random.IntN(30))})
		default:
			script = append(script, step{Output: text() + "\r\n"})
		}
	}
	return append(script, step{Output: text()})
}

func TestTheDaemonsScreenReflowsAsXtermDoes(t *testing.T) {
	t.Parallel()
	browser.ChromiumOnly(t, "it needs no browser")
	random := rand.New(rand.NewPCG(21, 6))
	var scripts, replays [][]step
	var screens []*emulator.Screen
	for range 1500 {
		script := randomScript(random)
		ours := emulator.New(script[0].Cols, script[0].Rows)
		for _, step := range script[1:] {
			if step.Cols > 0 {
				ours.Resize(step.Cols, step.Rows)
			}
			new(escape.Scanner).Scan([]byte(step.Output), ours)
		}
		cols, rows := ours.Size()
		scripts = append(scripts, script)
		screens = append(screens, ours)
		replays = append(replays, []step{{Cols: cols, Rows: rows}, {Output: string(ours.Replay(emulator.LongScrollback))}})
	}
	results := playInXterm(t, slices.Concat(scripts, replays))
	for i, ours := range screens {
		live, replayed := results[i], results[len(scripts)+i]
		x, y := ours.Cursor()
		if got := (shown{live.Text, strings.TrimRight(ours.String(), "\n"), x, y}); got != live {
			t.Fatalf("after %#v\nthe daemon has %#v\nand xterm.js   %#v", scripts[i], got, live)
		}
		if replayed != live {
			t.Fatalf("after %#v\na page that comes back has %#v\nand one that stayed        %#v", scripts[i], replayed, live)
		}
	}
}
