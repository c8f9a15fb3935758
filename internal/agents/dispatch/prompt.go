package dispatch

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"

	"github.com/deskrig/deskrig/internal/agents/roster"
	"github.com/deskrig/deskrig/internal/agents/tasks"
)

// prompt is a task as an agent reads it. The opening names the task, which is how its
// hook is recognised, and keeps a "!" or "/" from reading as the client's own command.
// The closing keeps a last "@" or "\" from changing what Enter does.
type prompt struct{ opening, text, closing string }

func promptOf(task tasks.Task, to *roster.Agent) prompt {
	details := to.Details()
	sender := "the person"
	notes := []string{"Your final message goes back to them."}
	switch {
	case task.Sender != "" && !task.Person:
		sender = "the agent " + task.From
		notes = []string{"An agent sent this, not the person. Your final message goes back to that agent."}
	case task.Aloud:
		notes = []string{"Your final message is read aloud to them, so keep it short."}
	}
	if task.Project != "" && task.Project != details.Project && (to.Parent == "" || to.Parent != task.Sender) {
		notes = append(notes, "It was sent from "+task.Project+".")
	}
	if len(task.Duplex.Actions) > 0 {
		done, _ := json.Marshal(task.Duplex.Actions) // they were stored as JSON
		notes = append(notes, fmt.Sprintf("Deskrig has already done this: %s.", done))
	}
	if seen := task.Duplex.Seen(); seen != "" {
		notes = append(notes, seen)
	}
	if task.FewerTools {
		notes = append(notes, "Some of your own tools are switched off: use Deskrig's in their place.")
	}
	text := withoutMentions(task.Text, to.Kind, details.Dir)
	if text != task.Text {
		notes = append(notes, "The backslash before an at sign is not a part of the text.")
	}
	return prompt{opening: fmt.Sprintf("Do %s from %s:", task.ID, sender), text: text, closing: strings.Join(notes, " ")}
}

// withoutMentions keeps a client from reading a file into the prompt, which would ask
// nobody. Claude Code does that for "@path", and Gemini CLI for any file with the word
// in its name.
func withoutMentions(text, kind, dir string) string {
	if kind != "claude" && kind != "gemini" {
		return text
	}
	return regexp.MustCompile(`(^|[\s\pZ\x{FEFF}。、？！])@[^\s@]+`).ReplaceAllStringFunc(text, func(mention string) string {
		before, word, _ := strings.Cut(mention, "@")
		path, _, _ := strings.Cut(word, "#")
		_, missing := os.Lstat(filepath.Join(dir, strings.TrimRightFunc(path, endsNoWord)))
		if kind == "claude" && missing != nil && !strings.ContainsAny(word[:1], `"~/\`) && !filepath.IsAbs(path) && isASCII(path) {
			return mention
		}
		return before + `\@` + word
	})
}

func endsNoWord(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}

func (p prompt) body() string { return "\n\n" + p.text + "\n\n(" + p.closing + ")" }

// wasCut reports whether what a hook has shown lacks the prompt's end. An imitation of a
// client's hooks may show nothing.
func (p prompt) wasCut(shown string) bool {
	const tail = 12
	return shown != "" && !strings.Contains(shown, p.closing[max(0, len(p.closing)-tail):]+")")
}

func (p prompt) String() string { return p.opening + p.body() }

// pastable shows each control character as its picture, such as ␛. A terminal would
// act on the character, and an escape could end the paste.
func pastable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t' || !unicode.IsControl(r):
			return r
		case r < ' ':
			return '␀' + r
		}
		return unicode.ReplacementChar
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// pasted is what a terminal sends for a paste.
func pasted(text string) string {
	return "\x1b[200~" + strings.ReplaceAll(pastable(text), "\n", "\r") + "\x1b[201~"
}
