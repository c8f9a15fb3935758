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

const (
	// maxShown bounds each part of a question, in bytes.
	maxShown = 16 << 10

	// The page has room for more: this many acts, and this much text in all.
	maxActs     = 200
	maxActsText = 256 << 10
)

// desktop gives the environment that questions are shown in. A process in a
// session could name a desktop of its own making, so its creator's counts.
func (c *call) desktop() func() spawn.Env {
	eldest := c.caller
	for eldest.Creator != nil {
		eldest = eldest.Creator
	}
	return eldest.Environ
}

func (c *call) acts() (acts []consent.Act) {
	e := c.effects
	for _, cmd := range e.Commands {
		act := consent.Act{Kind: "run", Dir: cmd.Dir, Text: cmp.Or(cmd.Text, spell(cmd.Words))}
		if cmd.Typed {
			act.Kind, act.Program = "type", cmd.Shell
		}
		acts = append(acts, act)
		if cmd.Stdin != "" {
			acts = append(acts, consent.Act{Kind: "input", Text: cmd.Stdin})
		}
	}
	for _, path := range e.Reads {
		acts = append(acts, consent.Act{Kind: "read", Text: path})
	}
	for _, w := range e.Writes {
		act := consent.Act{Kind: "write", Text: w.Path}
		if w.Removes {
			act.Kind = "remove"
		}
		acts = append(acts, act)
	}
	for _, process := range e.Kills {
		acts = append(acts, consent.Act{Kind: "end", Text: fmt.Sprintf("%s (pid %d)", process.Name, process.PID)})
	}
	return acts
}

func summarize(acts []consent.Act) string {
	var lines []string
	for _, act := range acts {
		lead := map[string]string{
			"run":   "Run, in " + act.Dir + ":\n",
			"type":  "Type to " + act.Program + ", in " + act.Dir + ":\n",
			"input": "With the input:\n",
			"read":  "Read ", "write": "Write ", "remove": "Remove ", "end": "End ",
		}[act.Kind]
		lines = append(lines, lead+act.Text)
	}
	return strings.Join(lines, "\n")
}

// legibleActs bounds the acts. The text of a last "more" is the number left out.
func legibleActs(acts []consent.Act) (shown []consent.Act) {
	room := maxActsText
	for i, act := range acts {
		if i == maxActs || room <= 0 {
			return append(shown, consent.Act{Kind: "more", Text: strconv.Itoa(len(acts) - i)})
		}
		act.Text = shorten(spellOut(act.Text), max(room, maxShown))
		act.Dir, act.Program = legible(act.Dir), legible(act.Program)
		room -= len(act.Text)
		shown = append(shown, act)
	}
	return shown
}

// question describes the exact act to a person.
func (c *call) question(choices []string, again bool) consent.Question {
	e := c.effects
	acts := c.acts()
	q := c.newQuestion(choices)
	q.Acts = legibleActs(acts)
	q.Summary = legible(cmp.Or(summarize(acts), "Use "+c.tool.Name))
	if again {
		q.Reasons = append(q.Reasons, "This is the second of two questions, since work could be lost.")
	}
	for _, concern := range c.verdict.Concerns {
		q.Reasons = append(q.Reasons, legible(concern.Reason))
	}
	q.Reason = shorten(strings.Join(q.Reasons, " "), maxShown)
	if e.Detail != nil {
		q.Detail = legible(e.Detail())
	} else if len(acts) == 0 || c.gave(tool.IsEnvironment) {
		q.Detail = legible(string(c.arguments()))
	}
	heading := fmt.Sprintf("%s asks to use %s.", q.Client, q.Tool)
	if again {
		heading = "Are you sure? Work could be lost. " + heading
	}
	parts := []string{heading}
	if len(acts) > 0 { // otherwise the summary only repeats the heading
		parts = append(parts, q.Summary)
	}
	parts = append(parts, q.Reason)
	if q.Detail != "" {
		parts = append(parts, q.Detail)
	}
	for _, choice := range choices {
		switch choice {
		case consent.Task:
			parts = append(parts, `"task" allows this until the agent's task ends, or for ten minutes if it has none.`)
		case consent.Folder:
			q.Folders = c.grantedFolders()
			parts = append(parts, fmt.Sprintf(`"folder" allows the like in %s for eight hours.`, strings.Join(q.Folders, " and ")))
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

func (c *call) grantedFolders() (folders []string) {
	for _, concern := range c.verdict.Concerns {
		if folder := legible(concern.Folder); !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return folders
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
func legible(text string) string { return shorten(spellOut(text), maxShown) }

// shorten leaves out the middle, since what a long command does is often at its end.
func shorten(text string, most int) string {
	if len(text) <= most {
		return text
	}
	start, end := strings.ToValidUTF8(text[:most/2], ""), strings.ToValidUTF8(text[len(text)-most/2:], "")
	return fmt.Sprintf("%s\n[%d more bytes are not shown]\n%s", start, len(text)-len(start)-len(end), end)
}

func spellOut(text string) string {
	var out strings.Builder
	blank := 0 // the width of the present run of white space; a line end counts as 40
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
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
