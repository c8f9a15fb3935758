package terminal

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

// An editor that a OneShot starts, as `git commit` does, has nobody to type into
// it, and most then wait for ever.

const (
	editorAdvice = "This command has no terminal for an editor. " +
		"Give the text as an argument (git: -m or --no-edit), or run it in a session from session_create."

	// failingEditor is read by a shell, with the file's name after it.
	failingEditor = `sh -c "echo '` + editorAdvice + `' >&2; exit 1" editor`

	// A OneShot is searched for editors after pauses that double up to maxEditorPause.
	firstEditorPause = 500 * time.Millisecond
	maxEditorPause   = 8 * time.Second
)

// withoutEditors replaces each editor that needs a person, in EDITOR, VISUAL,
// GIT_EDITOR and their like, with a command that fails and says why.
func withoutEditors(env spawn.Env) spawn.Env {
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if name != "VISUAL" && !strings.HasSuffix(name, "EDITOR") {
			continue
		}
		words := strings.Fields(value)
		opensWindow := slices.Contains(words, "--wait") || slices.Contains(words, "-w")
		if opensWindow || isTerminalEditor(words) {
			env = env.With(name, failingEditor)
		}
	}
	return env
}

// isTerminalEditor reports whether these words start an editor that reads keys.
func isTerminalEditor(words []string) bool {
	if len(words) == 0 {
		return false
	}
	// Debian's are vim.basic and vim.tiny.
	name, _, _ := strings.Cut(filepath.Base(words[0]), ".")
	editors := []string{"editor", "vi", "view", "vim", "vimdiff", "nvim", "nano", "pico", "micro", "hx", "kak", "joe", "mcedit", "emacs"}
	unattended := func(word string) bool {
		switch word {
		case "-e", "-E", "-es", "-Es", "-s", "-S", "-l", "-c", "-g", "--headless", "--embed", "--batch", "-batch", "--script", "--daemon":
			return true
		}
		return word == "+q" || strings.HasPrefix(word, "+wq") || strings.HasPrefix(word, "+qa")
	}
	return slices.Contains(editors, name) && !slices.ContainsFunc(words[1:], unattended)
}

// endStuckEditors is for the editors that no variable names: one in git's
// settings, or in the command itself. It ends each that is seen twice, so that its
// parent fails as it does when a person quits. It returns when the session ends.
func endStuckEditors(s *Session) {
	var seen []int
	pause := firstEditorPause
	for {
		select {
		case <-s.Done():
			return
		case <-time.After(pause):
		}
		// tmux and expect give theirs a terminal.
		editors := slices.DeleteFunc(s.PIDs(), func(pid int) bool { return !isTerminalEditor(tree.Words(pid)) || tree.HasTerminal(pid) })
		for _, pid := range editors {
			if slices.Contains(seen, pid) {
				endEditor(s, pid)
			}
		}
		seen = editors
		pause = min(2*pause, maxEditorPause)
		if len(seen) > 0 {
			pause = firstEditorPause
		}
	}
}

func endEditor(s *Session, pid int) {
	c := s.console
	c.mu.Lock()
	if c.phase != ended {
		c.text.transcript.Text(fmt.Appendf(nil, "\nDeskrig ended %s. %s\n", tree.Name(pid), editorAdvice))
	}
	c.mu.Unlock()
	alive := func() []int {
		if _, found := tree.Find(pid); found {
			return []int{pid}
		}
		return nil
	}
	tree.End(alive, Grace/2, tree.Terminate)
}
