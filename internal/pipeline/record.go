package pipeline

import (
	"bytes"
	"cmp"
	"time"

	"github.com/segmentio/encoding/json"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/secret"
	"github.com/deskrig/deskrig/internal/guard/audit"
	"github.com/deskrig/deskrig/internal/tool"
)

// entry describes the call as far as it has come.
func (c *call) entry() audit.Entry {
	return audit.Entry{
		Client:    c.caller.Name(),
		Via:       string(c.caller.Via),
		Project:   c.caller.Project,
		Host:      c.host,
		Tool:      c.request.Tool[:min(len(c.request.Tool), 80)],
		Arguments: c.arguments(),
		Consent:   c.consent,
		End:       audit.End{Destructive: c.verdict.Destructive},
	}
}

// arguments returns them redacted, or nil if they have not been validated.
func (c *call) arguments() []byte {
	if c.effects == nil {
		return nil
	}
	redaction := audit.Redaction{Hidden: c.effects.Secret, Known: c.who.secrets, Length: audit.OtherLength}
	if len(c.effects.Commands) > 0 || c.host != "" && bytes.Contains(c.request.Args, []byte(`"command"`)) {
		redaction.Length = audit.CommandLength
	}
	return audit.Redact(c.request.Args, redaction)
}

func (c *call) recordIntent() error {
	entry := c.entry()
	intent, err := c.Audit.Begin(&entry)
	if err == nil {
		c.intent = &intent
	}
	return err
}

// record puts the end of a call into the log and the statistics, and returns
// its outcome.
func (c *call) record(reply *tool.Reply) string {
	took := time.Since(c.started)
	end := audit.End{Destructive: c.verdict.Destructive, Outcome: audit.OK, DurationMS: float64(took.Microseconds()) / 1000}
	var head struct {
		Error    fault.Error `json:"error"`
		ExitCode *int        `json:"exit_code"`
		UndoID   string      `json:"undo_id"`
	}
	if reply.Failed || c.intent != nil {
		_ = json.Unmarshal(reply.Head, &head) // a field of another type is only left out
		end.Outcome, end.ExitCode, end.UndoID = cmp.Or(string(head.Error.Code), audit.OK), head.ExitCode, head.UndoID
		reply.UndoID = head.UndoID
	}
	var err error
	switch {
	case c.intent != nil:
		err = c.intent.Finish(end)
	case reply.Question != nil:
		// The same call comes back with the answer.
	case audit.IsRefusal(end.Outcome):
		entry := c.entry()
		entry.End, entry.Message = end, secret.Text(c.who.secrets.Mask(head.Error.Message))
		err = c.Audit.Record(&entry)
	}
	if err != nil {
		c.Log.Warn("the audit log lacks the end of a call", "tool", c.request.Tool, "outcome", end.Outcome, "error", err)
	}
	// The page's own polling would swamp what agents do.
	if t := c.byName[c.request.Tool]; t != nil && listed(t) && c.caller.Via != tool.ViaPage && reply.Question == nil {
		c.Audit.Count(t.Name, took, reply.Failed)
	}
	return end.Outcome
}
