package audit

import (
	"path/filepath"
	"strings"
	"time"

	"encoding/json"
)

// Outcomes besides the error codes.
const (
	OK      = "ok"
	Started = "started"

	// These are for a call that was ok, and its work was not. Stopped is no failure.
	Failed   = "failed"
	TimedOut = "timed_out"
	Stopped  = "stopped"
)

// IsFailure reports whether an outcome is an error, or work that went wrong.
func IsFailure(outcome string) bool { return outcome != OK && outcome != Started && outcome != Stopped }

// Entry is one line of the log.
type Entry struct {
	Version int       `json:"v"`
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Client  string    `json:"client"`
	Agent   string    `json:"agent,omitempty"`
	Via     string    `json:"via"`
	Project string    `json:"project"`
	Host    string    `json:"host,omitempty"`
	Tool    string    `json:"tool"`

	// Turn is the id of the agent's work on the prompt that led to the call.
	Turn string `json:"turn,omitempty"`

	// Arguments must have been through Redact.
	Arguments json.RawMessage `json:"arguments,omitempty"`

	// Consent is the person's answer, if one was needed. Message says why a
	// call was refused.
	Consent string `json:"consent,omitempty"`
	Message string `json:"message,omitempty"`

	// Paths are the files that the call changed, relative to Project if they are in
	// it. MorePaths counts those past maxPaths.
	Paths     []string `json:"paths,omitempty"`
	MorePaths int      `json:"more_paths,omitempty"`

	// End comes last, since it is written again.
	End
}

// End is how a call ended.
type End struct {
	// Destructive is part of the end, since only a host's reply tells it.
	Destructive bool `json:"destructive,omitempty"`

	Outcome    string  `json:"outcome"`
	DurationMS float64 `json:"duration_ms"`
	ExitCode   *int    `json:"exit_code,omitempty"`
	UndoID     string  `json:"undo_id,omitempty"`
}

// maxPaths bounds the paths of one line, in bytes.
const maxPaths = 1 << 20

// SetPaths names the files that the call changed.
func (e *Entry) SetPaths(paths []string) {
	e.Paths = nil
	size := 0
	for _, path := range paths {
		path = strings.TrimPrefix(path, e.Project+string(filepath.Separator))
		size += len(path)
		if size > maxPaths {
			break
		}
		e.Paths = append(e.Paths, path)
	}
	e.MorePaths = len(paths) - len(e.Paths)
}

// ended is when the call's line was last written.
func (e *Entry) ended() time.Time {
	return e.Time.Add(time.Duration(e.DurationMS * float64(time.Millisecond)))
}
