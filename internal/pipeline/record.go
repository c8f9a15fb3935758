package pipeline

import (
	"slices"
	"time"

	"github.com/deskrig/deskrig/internal/base/secret"
	"github.com/deskrig/deskrig/internal/guard/audit"
	"github.com/deskrig/deskrig/internal/tool"
)

// entry describes the call as far as it has come.
func (c *call) entry() audit.Entry {
	return audit.Entry{
		Client:    c.caller.Name(),
		Agent:     c.caller.AgentName(),
		Via:       string(c.caller.Via),
		Project:   c.caller.Project,
		Host:      c.host,
		Tool:      c.request.Tool[:min(len(c.request.Tool), 80)],
		Turn:      c.turn(),
		Arguments: c.arguments(),
		Consent:   c.consent,
		End:       audit.End{Destructive: c.verdict.Destructive},
	}
}

func (c *call) turn() string {
	if c.caller.Agent == nil {
		return ""
	}
	return c.caller.Agent.Details().Turn
}

// arguments returns them redacted, or nil if they have not been validated.
func (c *call) arguments() []byte {
	if c.effects == nil {
		return nil
	}
	redaction := audit.Redaction{Known: c.who.secrets, Length: audit.OtherLength}
	if c.effects.Secret {
		redaction.Hidden = c.tool.Schema.Named(tool.IsSecret)
	}
	if c.effects.Withheld != nil {
		redaction.Known = redaction.Known.With(c.effects.Withheld()...)
	}
	if len(c.effects.Commands) > 0 || c.gave(tool.IsCommand) {
		redaction.Length = audit.CommandLength
	}
	return audit.Redact(c.bound.Args(), redaction)
}

// gave reports whether the call has an argument with this role.
func (c *call) gave(role tool.Role) bool {
	return slices.ContainsFunc(c.tool.Schema.Named(role), func(name string) bool { return c.bound.Args()[name] != nil })
}

// recordIntent returns an error if the call must not run for want of its line.
func (c *call) recordIntent() error {
	entry := c.entry()
	// Known before, they need not be added to the line afterwards.
	if len(c.effects.Writes) == 1 {
		entry.SetPaths([]string{c.effects.Writes[0].Path})
	}
	intent, err := c.Audit.Begin(&entry)
	switch {
	case err == nil:
		c.intent = intent
	case c.tool.Stops || c.isAdministration():
		c.unrecorded = true
	default:
		return err
	}
	return nil
}

func (c *call) milliseconds() float64 { return float64(time.Since(c.started).Microseconds()) / 1000 }

func (c *call) end(reply *tool.Reply) audit.End {
	end := audit.End{
		Destructive: c.verdict.Destructive,
		Outcome:     c.outcomeOf(reply.Ending()),
		DurationMS:  c.milliseconds(),
		ExitCode:    reply.Ending().ExitCode,
		UndoID:      reply.UndoID,
	}
	if reply.Error != nil {
		end.Outcome = string(reply.Error.Code)
	}
	return end
}

// interrupted is a shell's code for a command that Ctrl-C has ended.
const interrupted = 130

// outcomeOf judges the work of a call that had no error. A command's end belongs to the
// call that started it, and not to one that only typed to it, waited or looked.
func (c *call) outcomeOf(ending tool.Ending) string {
	if !ending.Failed() || c.effects == nil || !c.effects.Changes() {
		return audit.OK
	}
	ranCommand := slices.ContainsFunc(c.effects.Commands, func(cmd tool.Command) bool { return !cmd.Typed })
	switch {
	case !ranCommand && !ending.Broken && (c.host == "" || !c.gave(tool.IsCommand)):
		return audit.OK
	case ending.TimedOut:
		return audit.TimedOut
	case ending.Stopped, ending.ExitCode != nil && *ending.ExitCode == interrupted:
		return audit.Stopped
	}
	return audit.Failed
}

// isCounted leaves out the page, whose own polling would swamp what agents do.
func (c *call) isCounted() bool {
	t := c.pipeline.byName[c.request.Tool]
	return t != nil && t.Set.Listed() && c.caller.Via != tool.ViaPage
}

// record puts the end of a call into the log and the statistics, and returns
// its outcome.
func (c *call) record(reply *tool.Reply) string {
	took := time.Since(c.started)
	end := c.end(reply)
	var err error
	switch {
	case c.intent != nil:
		err = c.intent.Finish(end, c.changedPaths(reply))
		if err == nil && c.effects.Withheld != nil {
			err = c.intent.SetArguments(c.arguments())
		}
		if err == nil && c.host != "" { // a host asks only after the line is written
			err = c.intent.SetConsent(c.consent)
		}
	case reply.Question != nil:
		// The same call comes back with the answer.
	case c.unrecorded: // it may have made room
		entry := c.entry()
		entry.End = end
		if err = c.Audit.Record(&entry); err != nil {
			reply.Tell("This is not in the audit log, which cannot be written. The disk may be full.")
		}
	case audit.IsRefusal(end.Outcome):
		entry := c.entry()
		entry.End = end
		entry.Message = secret.Text(c.who.secrets.Mask(reply.Error.Message))
		err = c.Audit.Record(&entry)
	}
	if err != nil {
		c.Log.Warn("the audit log lacks the end of a call", "tool", c.request.Tool, "outcome", end.Outcome, "error", err)
	}
	if c.isCounted() && reply.Question == nil {
		c.Audit.Count(c.request.Tool, took, audit.IsFailure(end.Outcome))
	}
	return end.Outcome
}

// changedPaths is empty, and not nil, where the intent named a path that was not changed after all.
func (c *call) changedPaths(reply *tool.Reply) []string {
	if reply.Paths == nil && reply.Error != nil {
		return []string{}
	}
	return reply.Paths
}
