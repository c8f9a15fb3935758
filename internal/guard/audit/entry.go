package audit

import (
	"time"

	"encoding/json"
)

// Outcomes besides the error codes.
const (
	OK      = "ok"
	Started = "started"
)

// Entry is one line of the log.
type Entry struct {
	Version int       `json:"v"`
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Client  string    `json:"client"`
	Via     string    `json:"via"`
	Project string    `json:"project"`
	Host    string    `json:"host,omitempty"`
	Tool    string    `json:"tool"`

	// Arguments must have been through Redact.
	Arguments json.RawMessage `json:"arguments,omitempty"`

	// Consent is the person's answer, if one was needed. Message says why a
	// call was refused.
	Consent string `json:"consent,omitempty"`
	Message string `json:"message,omitempty"`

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
