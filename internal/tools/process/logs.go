package process

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/nofollow"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/base/secret"
	"github.com/deskrig/deskrig/internal/services/logscan"
	"github.com/deskrig/deskrig/internal/services/proc"
	"github.com/deskrig/deskrig/internal/services/projectfile"
	"github.com/deskrig/deskrig/internal/tool"
)

const (
	defaultLines       = 100
	defaultLinesOfEach = 20
)

type logInput struct {
	Name    string `json:"name" desc:"A service, step or session"`
	Path    string `json:"path" desc:"Or a log file; app.log* adds rotated and .gz ones"`
	Keyword string `json:"keyword" desc:"Literal, in any case"`
	Regex   string `json:"regex"`
	Since   string `json:"since" desc:"An age (10m, 2h, 1d) or ISO time"`
	Lines   int    `json:"lines" min:"1" desc:"Most matching lines (100; 20 of each service)"`
	Context int    `json:"context" min:"0" max:"100" desc:"Lines around each match"`
	Limit   int    `json:"limit" min:"1" max:"1048576" desc:"Most bytes (12000)"`

	output proc.Output
	files  []string
}

type logResult struct {
	tool.Content
	Matches   int    `json:"matches"`
	Earlier   int64  `json:"earlier_bytes,omitempty"`
	Truncated bool   `json:"truncated,omitempty"`
	Hint      string `json:"hint,omitempty"`

	// Failed has the exit code of each service whose latest start failed.
	Failed map[string]int `json:"failed,omitempty"`
}

func (t *Toolset) logQuery() tool.Tool {
	return tool.Define(tool.Spec[logInput, logResult]{
		Name: "log_query",
		Description: "Return the latest matching lines, with whole stack traces, of all this project's services, " +
			"or of one, even once stopped, or of a log file of any size.",
		ReadOnly: true,
		Effects: func(_ context.Context, c *tool.Caller, in *logInput) (effects tool.Effects, err error) {
			project := t.projectOf(c)
			switch {
			case in.Name != "" && in.Path != "":
				err = fault.New(fault.InvalidArgument, "Give either name, for a service, or path, for a file.")
			case in.Name != "":
				in.output, err = t.Services.Output(project, in.Name)
				effects.Project = in.output.Project
			case in.Path != "":
				in.files, err = logFiles(c.Abs(in.Path))
				effects.Reads = in.files
			}
			return effects, err
		},
		Run: func(ctx context.Context, c *tool.Caller, in *logInput) (*logResult, error) {
			found, err := t.query(ctx, c, in)
			result := logResult{Matches: found.Matches, Truncated: found.Truncated}
			if found.Truncated {
				result.Earlier, result.Hint = found.Earlier, "Older lines were left out. Raise limit, or narrow the query."
			}
			if in.Name == "" && in.Path == "" {
				result.Failed = t.Services.Failures(c.Project)
			}
			result.Body = found.Text
			return &result, err
		},
	})
}

// logFiles returns the real path of a log or, for a name such as app.log*, those of all
// that match, the newest first.
func logFiles(path string) ([]string, error) {
	paths := []string{path}
	if dir, pattern := filepath.Split(path); strings.Contains(pattern, "*") && !projectfile.Exists(path) {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		paths = nil
		changed := map[string]time.Time{}
		for _, entry := range entries {
			matches, _ := filepath.Match(pattern, entry.Name())
			if info, err := entry.Info(); matches && err == nil && !info.IsDir() {
				paths = append(paths, dir+entry.Name())
				changed[dir+entry.Name()] = info.ModTime()
			}
		}
		slices.SortStableFunc(paths, func(a, b string) int { return changed[b].Compare(changed[a]) })
	}
	if len(paths) == 0 {
		return nil, fault.New(fault.NotFound, "No file matches %s. See dir_list.", path)
	}
	for i := range paths {
		var err error
		paths[i], err = realpath.Resolve(paths[i])
		if err != nil {
			return nil, err
		}
	}
	return paths, nil
}

func (t *Toolset) query(ctx context.Context, c *tool.Caller, in *logInput) (all logscan.Result, err error) {
	q := logscan.Query{
		Keyword: in.Keyword, Regex: in.Regex, Context: in.Context,
		Lines: cmp.Or(in.Lines, defaultLines), Limit: cmp.Or(in.Limit, tool.DefaultLimit),
	}
	since, now, err := sinceOf(c, in.Since)
	switch {
	case err != nil:
		return all, err
	case in.Name != "":
		return in.output.Query(ctx, q, since)
	case in.Path == "":
		q.Lines = cmp.Or(in.Lines, defaultLinesOfEach)
		return t.Services.Feed(c.Project, nil, q).Search(ctx, since)
	}
	q.Mask = secret.NewMasker(c.Environ()).Mask
	// An older file is only opened, and unpacked, if the newer ones leave room.
	for _, path := range in.files {
		found, err := queryFile(ctx, path, q, since, now)
		if err != nil {
			return all, err
		}
		found.Text += all.Text
		found.Matches += all.Matches
		q.Lines -= found.Matches - all.Matches
		q.Limit -= len(found.Text) - len(all.Text)
		all = found
		if all.Truncated || q.Lines <= 0 {
			break
		}
	}
	return all, nil
}

func queryFile(ctx context.Context, path string, q logscan.Query, since, now time.Time) (found logscan.Result, err error) {
	// Opening a pipe would otherwise wait for its writer.
	file, err := nofollow.Open(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return found, err
	}
	defer file.Close()
	log, release, err := logscan.Open(ctx, file)
	defer release()
	if err == nil && !since.IsZero() {
		err = log.Since(ctx, since, now)
	}
	if err != nil {
		return found, err
	}
	return logscan.Run(ctx, q, log)
}

// sinceOf reads a time as the caller's own programs would write it.
func sinceOf(c *tool.Caller, text string) (since, now time.Time, err error) {
	if text == "" {
		return since, now, nil
	}
	now = time.Now()
	if name := strings.TrimPrefix(c.Env.Get("TZ"), ":"); name != "" {
		if zone, err := time.LoadLocation(name); err == nil {
			now = now.In(zone)
		}
	}
	since, err = logscan.ParseSince(text, now)
	return since, now, err
}

// LogStreamInput is the arguments of log_stream.
type LogStreamInput struct {
	Names   []string `json:"names"`
	Keyword string   `json:"keyword"`
	Regex   string   `json:"regex"`
	Since   string   `json:"since"`
	Lines   int      `json:"lines" min:"0"`
	Follow  bool     `json:"follow"`
}

func (t *Toolset) logStream() tool.Tool {
	return tool.Define(tool.Spec[LogStreamInput, tool.Content]{
		Name:        StreamLogs,
		Description: "Stream the output of this project's services.",
		ReadOnly:    true,
		Run: func(ctx context.Context, c *tool.Caller, in *LogStreamInput) (*tool.Content, error) {
			const mostOfEach = 16 << 20
			feed := t.Services.Feed(t.projectOf(c), in.Names,
				logscan.Query{Keyword: in.Keyword, Regex: in.Regex, Lines: in.Lines, Limit: mostOfEach})
			since, _, err := sinceOf(c, in.Since)
			if err != nil {
				return nil, err
			}
			recent, err := feed.Recent(ctx, since)
			if err == nil && feed.Empty() && !in.Follow {
				err = proc.ErrNoServices()
			}
			stream := func(ctx context.Context, peer io.ReadWriter) error {
				if _, err := io.WriteString(peer, recent); err != nil || !in.Follow {
					return err
				}
				return followUntilGone(ctx, feed, peer)
			}
			return &tool.Content{Stream: stream}, err
		},
	})
}

// followUntilGone notices a reader's leaving even while no service prints. The
// read ends when the connection is closed, after the stream.
func followUntilGone(ctx context.Context, feed *proc.Feed, peer io.ReadWriter) error {
	ctx, gone := context.WithCancel(ctx)
	defer gone()
	go func() {
		defer gone()
		_, _ = io.Copy(io.Discard, peer)
	}()
	return feed.Follow(ctx, peer)
}
