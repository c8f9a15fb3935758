package proc

import (
	"context"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/terminal"
)

const (
	// firstLook spares the probes for the many services that are ready by then.
	firstLook = 100 * time.Millisecond

	// lookAgain is the pause while a program listens for keys and asks nothing.
	lookAgain = 250 * time.Millisecond

	// menuLines is how far above the cursor the question of a menu is looked for.
	menuLines = 8
)

// watchQuestions keeps State.Question true while a service starts.
func (s *Service) watchQuestions(ctx context.Context, session *terminal.Session) {
	for pause := firstLook; sleep(ctx, pause); pause = lookAgain {
		if s.State().Question == "" {
			session.Await(ctx, nil)
		}
		s.Question()
	}
}

// Question looks at the terminal now, and returns what a starting service asks there, or "".
func (s *Service) Question() string {
	if s.spec.Step || s.State().Status != Starting {
		return ""
	}
	question := ""
	if session := s.latest(); session.State().Status == terminal.WaitingInput {
		screen, _ := session.Screen()
		_, row := session.Cursor()
		question = questionIn(strings.Split(screen, "\n"), row-1)
	}
	if question != s.State().Question {
		s.update(func(state *State) {
			if state.Status == Starting {
				state.Question = question
			}
		})
	}
	return question
}

var asks = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^\? |\S[?？](\s|$)|[(\[]y(es)?(/no?)?[)\]]|press (enter|any key) to (continue|proceed)`)
})

// questionIn tells a question from a program that only listens for keys, as
// watchers and REPLs do. It returns the lines from the question to the cursor's.
func questionIn(screen []string, cursor int) string {
	line := func(row int) string {
		if row < 0 || row >= len(screen) {
			return ""
		}
		return strings.TrimSpace(screen[row])
	}
	if prompt := line(cursor); asks().MatchString(prompt) || strings.HasSuffix(prompt, ":") || strings.HasSuffix(prompt, "：") {
		return prompt
	}
	// A menu has its choices between the question and the cursor, and no gap.
	var lines []string
	for row := cursor; row >= cursor-menuLines && (row == cursor || line(row) != ""); row-- {
		lines = append([]string{line(row)}, lines...)
		if asks().MatchString(line(row)) {
			return strings.TrimSpace(strings.Join(lines, "\n"))
		}
	}
	return ""
}
