package dispatch

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/agents/hooks"
	"github.com/deskrig/deskrig/internal/agents/track"
	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/store"
)

const (
	// echoLimit is how long the opening may take to show, before it is pasted again.
	echoLimit = 1500 * time.Millisecond

	// startLimit is how long a program may take to start, or to send a prompt, before a person is asked to look.
	startLimit = time.Minute

	// dialogLimit is how long a question on the screen must stand to count.
	dialogLimit = time.Second

	// geminiPause keeps Enter apart from a paste. Gemini CLI takes it for a line break
	// for 40 ms after it has shown one.
	geminiPause = 60 * time.Millisecond

	// A prompt that its hook has not shown gets Enter again after enterPause, up to enterTries times.
	enterPause = 2 * time.Second
	enterTries = 3

	keyPause = 150 * time.Millisecond

	enter, escape, ctrlC, ctrlU = "\r", "\x1b", "\x03", "\x15"
)

// paste types the prompt between two turns. Enter goes only to an input box that has
// shown the opening: a dialog swallows a paste, and would take Enter for a yes.
func (c *conversation) paste(ctx context.Context) error {
	if err := c.pasteOpening(ctx); err != nil {
		return err
	}
	// From here a cancel waits, or half a prompt would stay in the box.
	begun := c.Tracker.Expect(c.agent, c.task.ID, c.task.Text)
	c.keepExactCopy()
	if err := c.pressLabelled(pasted(c.prompt.body()), c.task.ID); err != nil {
		return err
	}
	if c.agent.Kind == "gemini" {
		drawing, cancel := context.WithTimeout(c.Life, startLimit)
		_ = c.await(drawing, true, c.showsPaste, nil) // Enter is tried in any case
		cancel()
		pause(c.Life, geminiPause)
	}
	if err := c.press(enter); err != nil {
		return err
	}
	return c.awaitTurn(ctx, begun, enterTries)
}

func (c *conversation) screen() string {
	text, _ := c.session.Screen()
	return text
}

// showsPaste looks behind the opening for the prompt's end, or for what Gemini CLI shows
// in place of a long paste. If it reads Enter before it has drawn that, it sends the
// opening alone.
func (c *conversation) showsPaste() bool {
	_, rest, hasOpening := strings.Cut(c.screen(), c.task.ID)
	return !hasOpening || strings.Contains(rest, ".)") || strings.Contains(rest, "[Pasted Text")
}

// showsQuestion looks for a client's list of choices, or its hint beneath one.
func (c *conversation) showsQuestion() bool {
	question := regexp.MustCompile(`(?i)[❯›●>] +\d\. \S|enter to (confirm|continue)|do you trust`)
	return question.MatchString(c.screen()) && !question.MatchString(c.task.Text)
}

func (c *conversation) pasteOpening(ctx context.Context) error {
	ready := func() bool { return c.Tracker.Standing(c.agent).Ready && c.session.TakesPastes() }
	shown := func() bool { return strings.Contains(c.screen(), c.task.ID) }
	var unanswered time.Time
	stuck := func() string {
		// One that has had a turn is up, so it is not just slow.
		if c.agent.Details().Conversation != "" && time.Since(unanswered) > echoLimit {
			return "does not take the prompt; a dialog may be open"
		}
		return ""
	}
	starting := c.startStuck()
	for {
		if err := c.await(ctx, true, ready, nil); err != nil {
			return err
		}
		// Ctrl-U clears an earlier try, or a key that missed a dialog.
		if err := c.press(ctrlU + pasted(c.prompt.opening)); err != nil {
			return err
		}
		sent := time.Now()
		if unanswered.IsZero() {
			unanswered = sent
		}
		settled := func() bool { return shown() || time.Since(sent) > echoLimit+lookPause }
		if err := c.await(ctx, true, settled, func() string { return stuck() + starting() }); err != nil {
			_ = c.press(ctrlU) // it is given up in any case
			return err
		}
		if shown() && ready() {
			return nil
		}
	}
}

// startStuck returns a judge of whether a program that has had no turn waits at a
// question of its own, such as whether to trust the folder. No hook tells of those.
func (c *conversation) startStuck() func() string {
	began := time.Now()
	var asked time.Time
	return func() string {
		switch {
		case c.agent.Details().Conversation != "":
			return ""
		case !c.showsQuestion():
			asked = time.Time{}
		case asked.IsZero():
			asked = time.Now()
		case time.Since(asked) > dialogLimit:
			return "asks a question as it starts, such as whether to trust the folder"
		}
		if time.Since(began) > startLimit {
			return "has not begun"
		}
		return ""
	}
}

// awaitTurn waits until the prompt hook shows the prompt, which is when it counts as sent. A busy
// client may drop Enter, and an empty input box ignores one more.
func (c *conversation) awaitTurn(ctx context.Context, begun <-chan track.Arrival, enters int) error {
	var arrival track.Arrival
	arrived := func() bool {
		select {
		case arrival = <-begun:
			c.turn = arrival.Turn
		default:
		}
		return c.turn != nil
	}
	sent, starting := time.Now(), c.startStuck()
	pressed := sent
	err := c.await(ctx, false, arrived, func() string {
		if enters > 0 && time.Since(pressed) > enterPause && c.Tracker.Standing(c.agent).Ready && !c.showsQuestion() {
			_ = c.press(enter) // if the agent has gone, the wait says so
			pressed = time.Now()
			enters--
		}
		if time.Since(sent) > startLimit {
			return "has not begun"
		}
		return starting()
	})
	// A prompt that is on its way must still be stopped.
	if ctx.Err() != nil && !errors.Is(err, errGone) && c.turn == nil {
		last, cancel := context.WithTimeout(c.Life, startLimit)
		defer cancel()
		_ = c.await(last, false, arrived, nil)
	}
	if err == nil && c.prompt.wasCut(arrival.Prompt) {
		c.interrupt()
		return errors.New("it took only a part of the prompt, and was stopped. Send the prompt again")
	}
	return err
}

// keepExactCopy names a file in the prompt, if a paste would change the text. Claude
// Code turns its tabs into spaces.
func (c *conversation) keepExactCopy() {
	text := strings.ReplaceAll(c.task.Text, "\r\n", "\n")
	if pastable(text) == text && (c.agent.Kind != "claude" || !strings.Contains(text, "\t")) {
		return
	}
	path := c.exactCopy()
	if os.MkdirAll(c.Folder, 0o700) == nil && store.Replace(path, []byte(c.task.Text)) == nil {
		c.prompt.closing += " Pasting has changed its tabs or control characters; " + path + " has the exact text."
	}
}

func (c *conversation) exactCopy() string { return filepath.Join(c.Folder, c.task.ID+".txt") }

// interrupt ends the agent's turn as a person would.
func (c *conversation) interrupt() {
	keys := map[string][]string{
		"claude":   {escape, ctrlC}, // the second clears the prompt, if that has come back into the box
		"opencode": {escape, escape},
	}[c.agent.Kind]
	if keys == nil {
		keys = []string{escape}
	}
	if event.Closed(c.turn.Done) {
		return
	}
	for _, key := range keys {
		_ = c.press(key) // it may have ended
		pause(c.Life, keyPause)
	}
	if c.agent.Kind == "claude" && !event.Closed(c.turn.Done) { // it may leave no trace of that
		c.Tracker.Report(c.Life, c.agent, nil, hooks.Report{Kind: c.agent.Kind, Event: hooks.Interrupted})
	}
}

func (c *conversation) press(keys string) error { return c.pressLabelled(keys, "") }

func (c *conversation) pressLabelled(keys, label string) error {
	by := "relay"
	if c.task.Sender != "" {
		by = c.task.From
	}
	err := c.session.PressFor(c.agent.Process().PID, by, keys, label)
	if err != nil && !c.agent.Live() {
		return errGone
	}
	return err
}
