package proc

import (
	"context"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/services/logscan"
	"github.com/deskrig/deskrig/internal/terminal"
)

// followChunk is the most that one session prints before the others get a turn.
const followChunk = 256 << 10

// Feed prints the output of a project's services.
type Feed struct {
	registry  *Registry
	project   string
	names     []string
	query     logscan.Query
	positions map[*terminal.Session]int64
}

// Feed returns a feed of these services or, without names, of all that the
// project has or will have.
func (r *Registry) Feed(project string, names []string, q logscan.Query) *Feed {
	return &Feed{registry: r, project: project, names: names, query: q, positions: map[*terminal.Session]int64{}}
}

func (f *Feed) outputs() (outputs []Output, err error) {
	r := f.registry
	if len(f.names) == 0 {
		for _, s := range r.all(f.project) {
			outputs = append(outputs, s.output())
		}
	}
	for _, name := range f.names {
		output, err := r.Output(f.project, name)
		if err != nil || output.Project != f.project {
			return nil, r.NotFound(f.project, name)
		}
		outputs = append(outputs, output)
	}
	return outputs, nil
}

// Recent returns the latest lines of each service since a time, which may be zero.
func (f *Feed) Recent(ctx context.Context, since time.Time) (string, error) {
	outputs, err := f.outputs()
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for _, output := range outputs {
		found, err := output.query(ctx, f.query, since, func(session *terminal.Session) int64 {
			f.positions[session] = session.End()
			return f.positions[session]
		})
		if err != nil {
			return "", err
		}
		text.WriteString(f.labelled(outputs, output.Name, found.Text))
	}
	return text.String(), nil
}

// Search is Recent for a reader with little room: the query's limit is for all services
// together. Those that have failed come first, and what one leaves goes to the others.
func (f *Feed) Search(ctx context.Context, since time.Time) (all logscan.Result, err error) {
	outputs, err := f.outputs()
	if err != nil {
		return all, err
	}
	if len(outputs) == 0 {
		return all, ErrNoServices()
	}
	texts := make([]string, len(outputs))
	room := f.query.Limit
	take := func(i, share int) (fits bool) {
		q := f.query
		// Labels take room too, and how much is known only afterwards.
		for q.Limit = share; q.Limit > 1 && err == nil; q.Limit = q.Limit * 3 / 4 {
			var found logscan.Result
			found, err = outputs[i].Query(ctx, q, since)
			if text := f.labelled(outputs, outputs[i].Name, found.Text); len(text) <= share {
				texts[i] = text
				room -= len(text)
				all.Matches += found.Matches
				return !found.Truncated
			}
		}
		return false
	}
	var failed, others []int
	for i, output := range outputs {
		if output.Failed {
			failed = append(failed, i)
		} else {
			others = append(others, i)
		}
	}
	for n, i := range slices.Concat(failed, others) {
		sharers := len(outputs) - n
		if n < len(failed) {
			sharers = min(sharers, len(failed)-n+1)
		}
		all.Truncated = !take(i, room/sharers) || all.Truncated
	}
	all.Text = strings.Join(texts, "")
	return all, err
}

// ErrNoServices is the error for a project that has no output to read.
func ErrNoServices() error {
	return fault.New(fault.NotFound,
		"No service has run in this project since the daemon started. Give an earlier one's name, or start them with deskrig up.")
}

// Empty reports whether Recent found no service at all.
func (f *Feed) Empty() bool { return len(f.positions) == 0 }

// Follow writes the lines that come after Recent's, until ctx ends.
func (f *Feed) Follow(ctx context.Context, w io.Writer) error {
	for ctx.Err() == nil {
		news := []<-chan struct{}{ctx.Done(), f.registry.Changed()}
		outputs, err := f.outputs()
		if err != nil {
			return err
		}
		positions, printed := map[*terminal.Session]int64{}, false
		for _, output := range outputs {
			for _, session := range output.sessions {
				news = append(news, session.Changed())
				text, end, err := f.next(ctx, session)
				positions[session] = end
				if text != "" {
					_, err = io.WriteString(w, f.labelled(outputs, output.Name, text))
				}
				if err != nil {
					return err
				}
				printed = printed || positions[session] > f.positions[session]
			}
		}
		f.positions = positions
		if !printed {
			awaitAny(news)
		}
	}
	return nil
}

// next returns the matching ones among a session's new lines, and where they end.
func (f *Feed) next(ctx context.Context, session *terminal.Session) (string, int64, error) {
	over := event.Closed(session.Done())
	end := session.End()
	page, err := session.Read(f.positions[session], end, followChunk)
	lines := page.Text[:strings.LastIndexByte(page.Text, '\n')+1]
	if lines == "" && (over || page.End < end) {
		lines = page.Text
	}
	if err != nil || lines == "" {
		return "", f.positions[session], err
	}
	q := f.query
	q.Lines, q.Limit = math.MaxInt, math.MaxInt
	found, err := logscan.Run(ctx, q, logscan.Text(strings.NewReader(lines), 0, int64(len(lines))))
	return found.Text, page.Start + int64(len(lines)), err
}

// labelled puts the name before each line, unless just that one was asked for.
func (f *Feed) labelled(outputs []Output, name, text string) string {
	if len(f.names) == 1 {
		return text
	}
	width := func(o Output) int { return utf8.RuneCountInString(o.Name) }
	widest := width(slices.MaxFunc(outputs, func(a, b Output) int { return width(a) - width(b) }))
	label := name + strings.Repeat(" ", widest-utf8.RuneCountInString(name)) + " | "
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(label)
		out.WriteString(line)
	}
	return out.String()
}

func awaitAny(channels []<-chan struct{}) {
	cases := make([]reflect.SelectCase, len(channels))
	for i, c := range channels {
		cases[i] = reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(c)}
	}
	reflect.Select(cases)
}
