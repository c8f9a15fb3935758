package hooks

import (
	"bytes"
	"io"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// window is how much of a transcript's end is read. What ends a turn is among its last lines.
const window = 1 << 20

// Transcript follows a client's own record of a turn, for the ends that no hook
// reports: a "No" or an Esc in Claude Code and Gemini CLI, and a failure in Codex.
type Transcript struct {
	kind, path string

	// turn is the client's own id for it, if it has one.
	turn   string
	offset int64
}

// Follow starts at the present end of the transcript that a report names. It
// returns nil if there is nothing to learn from it.
func Follow(report Report) *Transcript {
	if report.Transcript == "" || (report.Kind != "claude" && report.Kind != "codex" && report.Kind != "gemini") {
		return nil
	}
	t := &Transcript{kind: report.Kind, path: report.Transcript, turn: report.Turn}
	if info, err := os.Stat(t.path); err == nil {
		t.offset = info.Size()
	}
	return t
}

// Ending reads the new lines. The report has no event unless they end the turn.
func (t *Transcript) Ending() Report {
	for line := range bytes.Lines(t.newLines()) {
		if event, text := t.endingIn(line); event != "" {
			return Report{Kind: t.kind, Event: event, Text: shorten(text)}
		}
	}
	return Report{}
}

func (t *Transcript) newLines() []byte {
	info, err := os.Stat(t.path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	if info.Size() <= t.offset { // if it was written anew, its old endings are not this turn's
		t.offset = info.Size()
		return nil
	}
	file, err := os.Open(t.path)
	if err != nil {
		return nil
	}
	defer file.Close()
	start := max(t.offset, info.Size()-window)
	data, _ := io.ReadAll(io.NewSectionReader(file, start, info.Size()-start))
	data = data[:bytes.LastIndexByte(data, '\n')+1]
	t.offset = start + int64(len(data))
	return data
}

// transcriptLine is the members of a line that matter, in any of the three formats.
type transcriptLine struct {
	Type    string         `json:"type"`
	Content jsontext.Value `json:"content"`

	Turn      string `json:"promptId"`
	Sidechain bool   `json:"isSidechain"`
	Message   struct {
		Content []struct{ Type, Text string } `json:"content"`
	} `json:"message"`

	Payload struct {
		Type  string                    `json:"type"`
		Turn  string                    `json:"turn_id"`
		Error *struct{ Message string } `json:"error"`
	} `json:"payload"`
}

func (t *Transcript) endingIn(text []byte) (_ Event, reason string) {
	const claudeSays, geminiSays, codexSays = "[Request interrupted by user", `"Request cancelled."`, "task_complete"
	sign := map[string]string{"claude": claudeSays, "gemini": geminiSays, "codex": codexSays}[t.kind]
	var line transcriptLine
	if !bytes.Contains(text, []byte(sign)) || json.Unmarshal(text, &line, lenient) != nil {
		return "", ""
	}
	// A client may write the last turn's end after the next one has begun.
	ours := func(turn string) bool { return turn == "" || t.turn == "" || turn == t.turn }
	switch t.kind {
	case "claude":
		said := line.Message.Content
		if line.Type == "user" && !line.Sidechain && ours(line.Turn) && len(said) == 1 && strings.HasPrefix(said[0].Text, claudeSays) {
			return Interrupted, ""
		}
	case "gemini":
		if line.Type == "info" && string(line.Content) == geminiSays {
			return Interrupted, ""
		}
	case "codex":
		if line.Payload.Type == codexSays && ours(line.Payload.Turn) && line.Payload.Error != nil {
			return Errored, line.Payload.Error.Message
		}
	}
	return "", ""
}
