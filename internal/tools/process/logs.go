package process

import (
	"cmp"
	"context"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/nofollow"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/base/secret"
	"github.com/deskrig/deskrig/internal/services/logscan"
	"github.com/deskrig/deskrig/internal/services/proc"
	"github.com/deskrig/deskrig/internal/tool"
)

const defaultLines = 100

type logInput struct {
	Name    string `json:"name" desc:"A service, step or session"`
	Path    string `json:"path" desc:"Or a log file"`
	Keyword string `json:"keyword" desc:"Literal, in any case"`
	Regex   string `json:"regex"`
	Since   string `json:"since" desc:"An age (10m, 2h, 1d) or ISO time"`
	Lines   int    `json:"lines" min:"1" desc:"Most matching lines (100)"`
	Context int    `json:"context" min:"0" max:"100" desc:"Lines around each match"`
	Limit   int    `json:"limit" min:"1" max:"1048576" desc:"Most bytes (12000)"`

	output proc.Output
}

type logResult struct {
	tool.Content
	Matches   int    `json:"matches"`
	Earlier   int64  `json:"earlier_bytes,omitempty"`
	Truncated bool   `json:"truncated,omitempty"`
	Hint      string `json:"hint,omitempty"`
}

func logQuery(services *proc.Registry) tool.Tool {
	return tool.Define(tool.Spec[logInput, logResult]{
		Name:        "log_query",
		Description: "Return the latest matching lines of a service's output, even once stopped, or of a log file of any size.",
		ReadOnly:    true,
		Effects: func(_ context.Context, c *tool.Caller, in *logInput) (effects tool.Effects, err error) {
			switch {
			case (in.Name == "") == (in.Path == ""):
				err = fault.New(fault.InvalidArgument, "Give either name, for a service, or path, for a file.")
			case in.Name != "":
				in.output, err = services.Output(c.Project, in.Name)
				effects.Project = in.output.Project
			default:
				in.Path, err = realpath.Resolve(c.Abs(in.Path))
				effects.Reads = []string{in.Path}
			}
			return effects, err
		},
		Run: func(ctx context.Context, c *tool.Caller, in *logInput) (*logResult, error) {
			found, err := in.query(ctx, c)
			result := logResult{Matches: found.Matches, Truncated: found.Truncated}
			if found.Truncated {
				result.Earlier, result.Hint = found.Earlier, "Older lines were left out. Raise limit, or narrow the query."
			}
			result.Body = found.Text
			return &result, err
		},
	})
}

func (in *logInput) query(ctx context.Context, c *tool.Caller) (found logscan.Result, err error) {
	q := logscan.Query{Keyword: in.Keyword, Regex: in.Regex, Lines: cmp.Or(in.Lines, defaultLines), Context: in.Context, Limit: cmp.Or(in.Limit, tool.DefaultLimit)}
	since, now, err := sinceOf(c, in.Since)
	if err != nil {
		return found, err
	}
	if in.Name != "" {
		return in.output.Query(ctx, q, since)
	}
	// Opening a pipe would otherwise wait for its writer.
	file, err := nofollow.Open(in.Path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return found, err
	}
	defer file.Close()
	log, err := logscan.File(file)
	if err == nil && in.Since != "" {
		err = log.Since(ctx, since, now)
	}
	if err != nil {
		return found, err
	}
	q.Mask = secret.NewMasker(c.Environ()).Mask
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

func logStream(services *proc.Registry) tool.Tool {
	return tool.Define(tool.Spec[LogStreamInput, tool.Content]{
		Name:        StreamLogs,
		Description: "Stream the output of this project's services.",
		ReadOnly:    true,
		Run: func(ctx context.Context, c *tool.Caller, in *LogStreamInput) (*tool.Content, error) {
			const mostOfEach = 16 << 20
			feed := services.Feed(c.Project, in.Names, logscan.Query{Keyword: in.Keyword, Regex: in.Regex, Lines: in.Lines, Limit: mostOfEach})
			since, _, err := sinceOf(c, in.Since)
			if err != nil {
				return nil, err
			}
			recent, err := feed.Recent(ctx, since)
			if err == nil && feed.Empty() && !in.Follow {
				err = fault.New(fault.NotFound, "No service has run in this project since the daemon started. Give an earlier one's name, or start them with deskrig up.")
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
