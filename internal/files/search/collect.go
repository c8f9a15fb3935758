package search

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/deskrig/deskrig/internal/base/charset"
	"github.com/deskrig/deskrig/internal/files/ignore"
)

// A collector counts every match, and keeps the text of only those that can
// still be among the first Limit bytes. Its memory does not grow with the tree.
type collector struct {
	query *Query

	mu      sync.Mutex
	result  Result
	rootErr error

	// documents are put aside during the walk, to be searched after it.
	documents []document

	// kept is in order. Once it is full, nothing after its last path is wanted.
	kept []excerpt
	size int
}

// An excerpt is one file's lines, ready to show.
type excerpt struct {
	path string
	text []byte
	// ends has the end in text of each matching line.
	ends []int
}

// wants reports whether a file's lines might be shown.
func (c *collector) wants(path string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.size <= c.query.Limit || comparePaths(path, c.kept[len(c.kept)-1].path) < 0
}

func (c *collector) names(_ string, paths []string) {
	for _, path := range paths {
		e := excerpt{path: path}
		if c.wants(path) {
			e.text = []byte(c.label(path) + "\n")
			e.ends = []int{len(e.text)}
		}
		c.add(e, 1)
	}
}

func (c *collector) add(e excerpt, matches int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.result.Matches += matches
	c.result.Files++
	if len(e.text) == 0 {
		return
	}
	at, _ := slices.BinarySearchFunc(c.kept, e, func(a, b excerpt) int { return comparePaths(a.path, b.path) })
	c.kept = slices.Insert(c.kept, at, e)
	c.size += len(e.text)
	for last := len(c.kept) - 1; c.size-len(c.kept[last].text) > c.query.Limit; last-- {
		c.size -= len(c.kept[last].text)
		c.kept = slices.Delete(c.kept, last, last+1)
	}
}

// count adds one to a field of the result.
func (c *collector) count(field *int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	*field++
}

func (c *collector) unreadable(path string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if path == c.query.Root {
		c.rootErr = err
	} else if !errors.Is(err, fs.ErrNotExist) {
		c.result.Unreadable++
	}
}

// unsearched counts a file whose text was not searched, and names the first few.
func (c *collector) unsearched(path, reason string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.result.Unsearched++
	named := append(c.result.Skipped, Skipped{c.label(path), reason})
	slices.SortFunc(named, func(a, b Skipped) int { return comparePaths(a.Path, b.Path) })
	c.result.Skipped = named[:min(len(named), maxSkipped)]
}

func (c *collector) finish() Result {
	var text strings.Builder
	for _, e := range c.kept {
		room := c.query.Limit - text.Len()
		fitting, _ := slices.BinarySearch(e.ends, room+1)
		c.result.Shown += fitting
		if len(e.text) <= room {
			text.Write(e.text)
		} else if fitting > 0 {
			text.Write(e.text[:e.ends[fitting-1]])
		}
	}
	c.result.Text = text.String()
	if c.query.Matcher != nil {
		c.result.Text = strings.TrimPrefix(c.result.Text, groupMark)
	}
	return c.result
}

// label is a path as it is shown.
func (c *collector) label(path string) string {
	if c.query.Base != "" {
		path = strings.TrimPrefix(path, ignore.Join(c.query.Base, ""))
	}
	return charset.Printable(path)
}

// comparePaths orders name by name, as a walk of sorted folders does.
func comparePaths(a, b string) int {
	for i := range min(len(a), len(b)) {
		switch {
		case a[i] == b[i]:
		case a[i] == filepath.Separator:
			return -1
		case b[i] == filepath.Separator:
			return 1
		default:
			return cmp.Compare(a[i], b[i])
		}
	}
	return cmp.Compare(len(a), len(b))
}
