package terminal

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/terminal/escape"
	"github.com/deskrig/deskrig/internal/terminal/screen"
)

const (
	maxViewers = 32

	// maxBacklog is how far a viewer may fall behind before it skips ahead.
	maxBacklog = 512 << 10

	// clearViewer clears a viewer's terminal before the screen is sent again.
	clearViewer = screen.LeaveAlternate + screen.ResetModes + "\x1b[H\x1b[2J"
)

// display is an escape.Handler that keeps the screen and the attached terminals
// in step. It never waits for a viewer.
type display struct {
	screen  *screen.Screen
	viewers []*viewer

	// While recording, unsaved is what has been shown since the last commit.
	recording, resized bool
	unsaved            []byte
}

// viewer is the output that an attached terminal has yet to get.
type viewer struct {
	backlog []byte
	behind  bool
}

func newDisplay(cols, rows int, env spawn.Env) *display {
	d := &display{screen: screen.New(cols, rows)}
	d.screen.PseudoConsole = consoleRepaints
	// COLORFGBG ends with the background's number, of which 7 and 15 are white.
	colors := env.Get("COLORFGBG")
	d.screen.Light = strings.HasSuffix(colors, ";15") || strings.HasSuffix(colors, ";7")
	return d
}

func (d *display) Text(text []byte) {
	d.screen.Text(text)
	d.broadcast(text)
}

func (d *display) Sequence(seq *escape.Sequence) {
	d.screen.Sequence(seq)
	if safeForViewers(seq) {
		d.broadcast(seq.Raw)
	}
}

// draw shows output of Deskrig's own.
func (d *display) draw(output []byte) {
	if len(output) > 0 {
		new(escape.Scanner).Scan(output, d.screen)
		d.broadcast(output)
	}
}

func (d *display) broadcast(output []byte) {
	if d.recording {
		d.unsaved = append(d.unsaved, output...)
	}
	for _, v := range d.viewers {
		if len(v.backlog)+len(output) > maxBacklog {
			v.behind = true
		}
		if !v.behind {
			v.backlog = append(v.backlog, output...)
		}
	}
}

// cursorLine returns the text of the cursor's row.
func (d *display) cursorLine() string {
	_, y := d.screen.Cursor()
	return d.screen.Line(y)
}

// addViewer also returns what the viewer starts with. A session that somebody
// has watched keeps more of that, for when they come back.
func (d *display) addViewer() (v *viewer, past []byte) {
	v = &viewer{}
	d.viewers = append(d.viewers, v)
	d.screen.Scrollback = screen.LongScrollback
	return v, d.screen.Replay(screen.LongScrollback)
}

func (d *display) removeViewer(v *viewer) {
	d.viewers = slices.DeleteFunc(d.viewers, func(other *viewer) bool { return other == v })
}

// takeBacklog returns what a viewer has yet to get. spare becomes its next buffer.
func (d *display) takeBacklog(v *viewer, spare []byte) []byte {
	output := v.backlog
	v.backlog = spare[:0]
	if v.behind {
		v.behind = false
		output = append(output[:0], clearViewer...)
		output = append(output, d.screen.Replay(screen.ShortScrollback)...)
	}
	return output
}

// safeForViewers leaves out what would reach past a viewer's window, such as
// writing to its clipboard. Titles (OSC 0, 1 and 2) and links (OSC 8) pass.
func safeForViewers(seq *escape.Sequence) bool {
	if seq.Kind != escape.OSC {
		return seq.Kind != escape.String
	}
	command, _, _ := bytes.Cut(seq.Payload(), []byte{';'})
	return len(command) == 1 && strings.Contains("0128", string(command))
}

func withReturns(text string) []byte { return []byte(strings.ReplaceAll(text, "\n", "\r\n")) }

// printable returns the start of a command, safe to put on a terminal.
func printable(command string, limit int) string {
	if len(command) > limit {
		command = strings.ToValidUTF8(command[:limit], "") + "…"
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return '?'
		}
		return r
	}, strings.TrimRight(command, "\n"))
}
