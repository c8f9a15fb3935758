package files

import (
	"context"
	"fmt"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/files/search"
	"github.com/deskrig/deskrig/internal/tool"
)

type searchInput struct {
	Pattern    string `json:"pattern" desc:"RE2 regexp, within one line"`
	Path       string `json:"path" desc:"Folder or file; default: the current folder"`
	Glob       string `json:"glob" desc:"Such as *.{c,h} or src/**/*.go; ! excludes"`
	Literal    bool   `json:"literal"`
	IgnoreCase bool   `json:"ignore_case"`
	Context    int    `json:"context" desc:"Lines around each match, 0-100" min:"0" max:"100"`
	NoIgnore   bool   `json:"no_ignore" desc:"Also search ignored files"`
	Limit      int    `json:"limit" desc:"Bytes; default 12000" min:"1" max:"1048576"`

	query search.Query
}

type searchResult struct {
	tool.Content
	Matches         int              `json:"matches"`
	Files           int              `json:"files"`
	Truncated       bool             `json:"truncated,omitempty"`
	Omitted         int              `json:"omitted_matches,omitempty"`
	Guarded         int              `json:"guarded,omitempty"`
	Unreadable      int              `json:"unreadable,omitempty"`
	Unsearched      int              `json:"unsearched,omitempty"`
	UnsearchedFiles []search.Skipped `json:"unsearched_files,omitempty"`
	Unfinished      bool             `json:"unfinished,omitempty"`
	Hint            string           `json:"hint,omitempty"`
}

func (t *Toolset) fileSearch() tool.Tool {
	return tool.Define(tool.Spec[searchInput, searchResult]{
		Name: "file_search",
		Description: "Find lines in files and documents, as path:line:text, with the total. With glob alone, find files by name. " +
			"Honours .gitignore; skips binaries, links and credentials.",
		ReadOnly: true,
		Effects: func(_ context.Context, c *tool.Caller, in *searchInput) (tool.Effects, error) {
			err := in.prepare(c)
			return reads(in.query.Root), err
		},
		Run: func(ctx context.Context, c *tool.Caller, in *searchInput) (*searchResult, error) {
			in.query.Guarded = t.guardedBelow(c, in.query.Root)
			in.query.Documents = &t.reader.Documents
			found, err := search.Run(ctx, in.query)
			return &searchResult{
				Content: tool.Content{Body: found.Text},
				Matches: found.Matches, Files: found.Files, Truncated: found.Shown < found.Matches, Omitted: found.Matches - found.Shown,
				Guarded: found.Guarded, Unreadable: found.Unreadable, Unfinished: found.Unfinished, Hint: searchHint(found),
				Unsearched: found.Unsearched, UnsearchedFiles: found.Skipped,
			}, err
		},
	})
}

func searchHint(found search.Result) string {
	switch {
	case found.Unfinished:
		return "Time ran out, so these are not all. Search a smaller folder."
	case found.Shown < found.Matches:
		return "For the rest, narrow the search or raise limit."
	case found.Matches == 0 && found.Ignored > 0:
		return fmt.Sprintf("Ignore rules left out %d files or folders; no_ignore includes them.", found.Ignored)
	case found.Matches == 0 && found.Binary > 0:
		return fmt.Sprintf("Binary files are not searched, and there were %d.", found.Binary)
	}
	return ""
}

func (in *searchInput) prepare(c *tool.Caller) (err error) {
	if in.Pattern == "" && in.Glob == "" {
		return fault.New(fault.InvalidArgument, "There is nothing to search for. Give a pattern to find lines, or a glob to find files.")
	}
	q := &in.query
	*q = search.Query{Context: in.Context, NoIgnore: in.NoIgnore, Env: c.Env, Limit: bodyLimit(in.Limit)}
	if in.Pattern != "" {
		if q.Matcher, err = search.NewMatcher(in.Pattern, in.Literal, in.IgnoreCase); err != nil {
			return err
		}
	}
	if q.Glob, err = search.ParseGlob(in.Glob); err != nil {
		return err
	}
	// Without it paths are shown in full, which is as right.
	q.Base, _ = realpath.Resolve(c.Dir)
	if q.Root, err = resolve(c, in.Path); err != nil {
		return err
	}
	return checkGlob(q.Root, in.Glob)
}
