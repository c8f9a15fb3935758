package proc

import (
	"context"
	"slices"
	"time"

	"github.com/deskrig/deskrig/internal/services/logscan"
	"github.com/deskrig/deskrig/internal/terminal"
)

// Output is what a service has printed in its last starts, or what a session has.
type Output struct {
	Name, Project string

	// Failed says that its latest start has ended with a code other than 0.
	Failed bool

	// sessions are oldest first.
	sessions []*terminal.Session
}

// Output finds a project's service or step, or else any session by name or id.
func (r *Registry) Output(project, name string) (Output, error) {
	if s := r.Find(project, name); s != nil {
		return s.output(), nil
	}
	// An earlier daemon's services and steps are known only as sessions.
	for _, ref := range []string{name, stepPrefix + name} {
		if session, err := r.sessions.Find(project, ref); err == nil {
			return Output{Name: name, Project: session.Project, sessions: []*terminal.Session{session}}, nil
		}
	}
	return Output{}, r.NotFound(project, name)
}

func (s *Service) output() Output {
	code := s.State().ExitCode
	return Output{Name: s.spec.Name, Project: s.Project(), Failed: code != nil && *code != 0, sessions: s.history()}
}

// Failures returns the exit codes of a project's services and steps whose latest start failed.
func (r *Registry) Failures(project string) map[string]int {
	codes := map[string]int{}
	for _, s := range r.all(project) {
		if code := s.State().ExitCode; code != nil && *code != 0 {
			codes[s.spec.Name] = *code
		}
	}
	return codes
}

// Query returns the latest matching lines since a time, which may be zero.
func (o Output) Query(ctx context.Context, q logscan.Query, since time.Time) (logscan.Result, error) {
	return o.query(ctx, q, since, (*terminal.Session).End)
}

func (o Output) query(ctx context.Context, q logscan.Query, since time.Time, endOf func(*terminal.Session) int64) (logscan.Result, error) {
	var logs []*logscan.Log
	for _, session := range slices.Backward(o.sessions) {
		from, end := int64(0), endOf(session)
		if !since.IsZero() {
			from = session.OffsetAt(since)
		}
		logs = append(logs, logOf(session, from, end))
	}
	return logscan.Run(ctx, q, logs...)
}

// Tail returns the last lines of the service's latest start.
func (s *Service) Tail() string {
	latest := Output{sessions: []*terminal.Session{s.latest()}}
	found, _ := latest.Query(context.Background(), logscan.Query{Lines: 40, Limit: 4000}, time.Time{})
	return found.Text
}

func logOf(session *terminal.Session, from, end int64) *logscan.Log {
	oldest, _ := session.Read(from, end, 1)
	return logscan.Text(sessionText{session}, min(oldest.Start, end), end)
}

// sessionText reads a session's text at any offset.
type sessionText struct{ session *terminal.Session }

// ReadAt gives blanks for the part of a character, and for text that has been
// dropped since the scan began.
func (t sessionText) ReadAt(into []byte, from int64) (int, error) {
	page, err := t.session.Read(from, from+int64(len(into)), len(into))
	if err != nil {
		return 0, err
	}
	missing := min(max(page.Start-from, 0), int64(len(into)))
	for i := range into[:missing] {
		into[i] = ' '
	}
	for i := int(missing) + copy(into[missing:], page.Text); i < len(into); i++ {
		into[i] = ' '
	}
	return len(into), nil
}
