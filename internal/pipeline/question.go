package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/guard/consent"
	"github.com/deskrig/deskrig/internal/tool"
)

// maxShown bounds each part of a question, in bytes.
const maxShown = 16 << 10

// desktop gives the environment that questions are shown in. A process in a
// session could name a desktop of its own making, so its creator's counts.
func (c *call) desktop() func() spawn.Env {
	eldest := c.caller
	for eldest.Creator != nil {
		eldest = eldest.Creator
	}
	return eldest.Environ
}

// question describes the exact act to a person.
func (c *call) question(choices []string, again bool) consent.Question {
	e := c.effects
	var acts, reasons []string
	for _, cmd := range e.Commands {
		verb, text := "Run", cmp.Or(cmd.Text, spell(cmd.Words))
		if cmd.Typed {
			verb = "Type to " + cmd.Shell
		}
		acts = append(acts, fmt.Sprintf("%s, in %s:\n%s", verb, cmd.Dir, text))
		if cmd.Stdin != "" {
			acts = append(acts, "With the input:\n"+cmd.Stdin)
		}
	}
	for _, path := range e.Reads {
		acts = append(acts, "Read "+path)
	}
	for _, w := range e.Writes {
		if w.Removes {
			acts = append(acts, "Remove "+w.Path)
		} else {
			acts = append(acts, "Write "+w.Path)
		}
	}
	for _, process := range e.Kills {
		acts = append(acts, fmt.Sprintf("End %s (pid %d)", process.Name, process.PID))
	}
	for _, concern := range c.verdict.Concerns {
		reasons = append(reasons, concern.Reason)
	}
	q := c.newQuestion(choices)
	q.Summary = legible(cmp.Or(strings.Join(acts, "\n"), "Use "+c.tool.Name))
	q.Reason = legible(strings.Join(reasons, " "))
	if e.Detail != nil {
		q.Detail = legible(e.Detail())
	} else if len(acts) == 0 || c.gave(tool.IsEnvironment) {
		q.Detail = legible(string(c.arguments()))
	}
	heading := fmt.Sprintf("%s asks to use %s.", q.Client, q.Tool)
	if again {
		heading = "Are you sure? Work could be lost. " + heading
		q.Reason = "This is the second of two questions, since work could be lost. " + q.Reason
	}
	parts := []string{heading, q.Summary, q.Reason}
	if q.Detail != "" {
		parts = append(parts, q.Detail)
	}
	for _, choice := range choices {
		switch choice {
		case consent.Task:
			parts = append(parts, `"task" allows this until the agent's task ends, or for ten minutes if it has none.`)
		case consent.Folder:
			parts = append(parts, fmt.Sprintf(`"folder" allows the like in %s for eight hours.`, legible(c.grantedFolders())))
		}
	}
	q.Text = strings.Join(parts, "\n\n")
	return q
}

func (c *call) newQuestion(choices []string) consent.Question {
	return consent.Question{
		Question: tool.Question{Choices: choices},
		Client:   fmt.Sprintf("%.60s", strings.Join(strings.Fields(legible(c.caller.Who())), " ")),
		Tool:     c.tool.Name,
		Project:  c.caller.Project,
	}
}

func (c *call) grantedFolders() string {
	var folders []string
	for _, concern := range c.verdict.Concerns {
		if !slices.Contains(folders, concern.Folder) {
			folders = append(folders, concern.Folder)
		}
	}
	return strings.Join(folders, " and ")
}

func spell(words []string) string {
	spelled := make([]string, len(words))
	for i, word := range words {
		spelled[i] = word
		if word == "" || strings.ContainsAny(word, " \t\n\"'") {
			spelled[i] = strconv.Quote(word)
		}
	}
	return strings.Join(spelled, " ")
}

// legible keeps an agent's text from hiding part of itself: with control or
// direction characters, with a run of blank lines, or by its length.
func legible(text string) string {
	var out strings.Builder
	blank := 0 // the width of the present run of white space; a line end counts as 40
	for i, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if out.Len() > maxShown {
			fmt.Fprintf(&out, "\n[%d more bytes are not shown]", len(text)-i)
			break
		}
		blank++
		if r != ' ' && r != '\t' && r != '\n' {
			blank = 0
		} else if r == '\n' {
			blank += 40
		}
		switch {
		case blank > 160:
		case r != '\n' && r != '\t' && !unicode.IsGraphic(r):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
