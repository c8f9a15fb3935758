// Package files is the files toolset. Each tool resolves its paths once, for
// policy to judge, and hands those very paths to the domain packages.
package files

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/files"
	"github.com/deskrig/deskrig/internal/history"
	"github.com/deskrig/deskrig/internal/tool"
)

const (
	// detailLimit bounds what a person is shown before consenting, in bytes.
	detailLimit = 8000

	// maxNamed is how many paths effects name one by one. More are judged by
	// the folder that holds them.
	maxNamed = 10_000
)

// Toolset holds what the tools share.
type Toolset struct {
	Editor  *files.Editor
	History *history.History

	// Guarded returns the test for paths that a caller may not simply read, such as
	// credentials. Work on a folder, if one is given, leaves them out.
	Guarded func(c *tool.Caller, folder string) func(path string) bool

	// SensitiveDestinations returns the paths below to that need a judgement of their own if
	// the folder from goes there, such as a shell's rc file.
	SensitiveDestinations func(c *tool.Caller, from, to string) []string

	reader files.Reader
}

// Tools returns the public tools.
func (t *Toolset) Tools() []tool.Tool {
	return []tool.Tool{t.fileRead(), t.fileWrite(), t.fileEdit(), t.fileSearch(), t.dirList(), dirCreate(), t.fileMove(), t.fileDelete()}
}

func (t *Toolset) guardedBelow(c *tool.Caller, root string) func(string) bool {
	return t.Guarded(c, root)
}

func resolve(c *tool.Caller, path string) (string, error) { return realpath.Resolve(c.Abs(path)) }

// resolveFile is for a path that is to be written.
func resolveFile(c *tool.Caller, path string) (string, error) {
	if namesFolder(path) {
		return "", fault.New(fault.IsDirectory, "%q names a folder. Give the path of a file.", path)
	}
	return resolve(c, path)
}

// checkGlob refuses a glob that starts outside the folder that it is applied
// to, where it would match nothing. A leading slash may also anchor it there.
func checkGlob(root, glob string) error {
	folder, rest := doublestar.SplitPattern(filepath.ToSlash(glob))
	first, _, _ := strings.Cut(folder, "/")
	_, inside := os.Stat(filepath.Join(root, folder))
	if _, outside := os.Stat(folder); first == ".." || first == "~" || filepath.IsAbs(folder) && outside == nil && inside != nil {
		return fault.New(fault.InvalidArgument, "A glob applies inside path. Give %q as path, and %q as glob.", folder, rest)
	}
	return nil
}

// ifElsewhere returns a real path only if it is news: not the one that was given.
func ifElsewhere(c *tool.Caller, given, real string) string {
	if filepath.Clean(c.Abs(given)) == real {
		return ""
	}
	return real
}

func unlessUTF8(encoding string) string {
	if encoding == "utf-8" {
		return ""
	}
	return encoding
}

func namesFolder(path string) bool { return path == "" || os.IsPathSeparator(path[len(path)-1]) }

func reads(path string) tool.Effects { return tool.Effects{Reads: []string{path}} }

func bodyLimit(asked int) int { return cmp.Or(asked, tool.DefaultLimit) }

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// relativeTo shortens a path for a list that names its folder once.
func relativeTo(root, path string) string {
	if path == root {
		return path
	}
	return strings.TrimPrefix(path[len(root):], string(filepath.Separator))
}

// A page collects lines up to a limit, and counts the rest.
type page struct {
	limit, omitted int
	text           strings.Builder
}

func (p *page) add(line string) {
	if p.omitted > 0 || p.text.Len()+len(line) >= p.limit {
		p.omitted++
		return
	}
	p.text.WriteString(line)
	p.text.WriteByte('\n')
}

func kept(made files.Made, body string) tool.Content {
	return tool.Content{Body: body, UndoID: made.UndoID, Paths: made.Paths}
}
