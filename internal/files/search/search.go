// Package search finds lines and files below a folder, in parallel and by
// .gitignore's rules. It knows nothing of tools or policy: what must stay
// unread is given to it.
package search

import (
	"cmp"
	"context"
	"io/fs"
	"path/filepath"
	"runtime"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/nofollow"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/files/documents"
)

// maxWorkers is where more threads stop helping, since they share the disk.
const maxWorkers = 12

// Query is one search.
type Query struct {
	// Root is the real path of a folder or a file. Paths below Base, also real,
	// are shown relative to it, and others in full.
	Root, Base string

	// Matcher is nil to find names alone.
	Matcher *Matcher
	Glob    Glob
	Context int

	// NoIgnore also searches what ignore files leave out. Env leads to the
	// user's own such file.
	NoIgnore bool
	Env      spawn.Env

	// Guarded names the files and folders to leave unread.
	Guarded func(path string) bool

	// Documents gives the text of PDFs and their like.
	Documents *documents.Extractor

	// Limit bounds Result.Text, in bytes.
	Limit int
}

// Result holds the first matches, in the order of their paths, and counts all.
type Result struct {
	Text string

	// Matches is of lines, or of names; Shown is how many are in Text.
	Matches, Shown, Files int

	// These count what was left out. A folder counts once.
	Ignored, Binary, Guarded, Unreadable int

	// Unsearched counts the files that may hold text, of which not all could be
	// searched. Skipped names the first of them.
	Unsearched int
	Skipped    []Skipped

	// Unfinished says that the context ended first, so the counts are too low.
	Unfinished bool
}

// maxSkipped keeps a folder of scans from crowding out the matches.
const maxSkipped = 20

// Skipped is a file that was not searched, or not in full.
type Skipped struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Run searches until it is done or ctx ends.
func Run(ctx context.Context, q Query) (Result, error) {
	info, err := nofollow.Stat(q.Root)
	if err != nil {
		return Result{}, cmp.Or(nofollow.Misspelled(q.Root), err)
	}
	results := &collector{query: &q}
	newVisitor := func() visitor {
		if q.Matcher == nil {
			return results.names
		}
		return newScanner(ctx, &q, results).scan
	}
	switch {
	case info.IsDir():
		visitors := make([]visitor, min(runtime.GOMAXPROCS(0), maxWorkers))
		for i := range visitors {
			visitors[i] = newVisitor()
		}
		(&walk{query: &q, results: results}).run(ctx, visitors)
	case info.Mode().Type()&^fs.ModeIrregular != 0: // a cloud file on Windows is irregular
		return Result{}, fault.New(fault.InvalidArgument, "%s is a device, pipe or socket. Name a file or a folder.", q.Root)
	case q.Glob.Selects(info.Name()):
		newVisitor()(filepath.Dir(q.Root), []string{q.Root})
	}
	searchDocuments(ctx, &q, results)
	result := results.finish()
	result.Unfinished = ctx.Err() != nil
	return result, results.rootErr
}
