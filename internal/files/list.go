package files

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/deskrig/deskrig/internal/base/charset"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/nofollow"
)

// The orders of a listing, besides by name: largest and newest first.
const (
	BySize = "size"
	ByTime = "mtime"
)

// maxRanked bounds a listing that has to be held whole to be ordered.
const maxRanked = 1_000_000

// Listing asks for the entries below a folder.
type Listing struct {
	Root        string
	Depth, Skip int
	Sort        string

	// Long adds sizes and times, which cost a system call for each entry.
	Long bool

	// Guarded names the folders to stay out of.
	Guarded func(path string) bool

	// Limit bounds Listed.Text, in bytes.
	Limit int
}

// Listed is one page of a listing.
type Listed struct {
	Text         string
	Total, Shown int

	// Unlisted counts the folders that were guarded or could not be read.
	Unlisted int
}

type lister struct {
	Listing
	Listed
	text   []byte
	full   bool
	ranked []rankedEntry
}

type rankedEntry struct {
	prefix string
	nofollow.Entry
	rank int64
}

// List returns one entry a line, as its path from the folder.
func List(ctx context.Context, want Listing) (Listed, error) {
	l := &lister{Listing: want}
	if err := l.folder(ctx, want.Root, "", want.Depth); err != nil {
		return Listed{}, err
	}
	for i := range l.ranked {
		if err := ctx.Err(); err != nil {
			return Listed{}, err
		}
		l.rank(&l.ranked[i])
	}
	slices.SortStableFunc(l.ranked, func(a, b rankedEntry) int { return cmp.Compare(b.rank, a.rank) })
	for _, entry := range l.ranked {
		l.show(entry.prefix, entry.Entry)
	}
	l.Text = string(l.text)
	return l.Listed, nil
}

func (l *lister) folder(ctx context.Context, dir, prefix string, depth int) error {
	entries, err := nofollow.ReadDir(dir)
	if err != nil && prefix == "" {
		return err
	} else if err != nil {
		l.Unlisted++
	}
	l.text = slices.Grow(l.text, max(0, min((len(prefix)+16)*len(entries), l.Limit-len(l.text))))
	for _, entry := range entries {
		if l.Sort != BySize && l.Sort != ByTime {
			l.show(prefix, entry)
		} else if l.ranked = append(l.ranked, rankedEntry{prefix, entry, -1}); len(l.ranked) > maxRanked {
			return fault.New(fault.TooLarge, "More than %d entries cannot be sorted by %s. Use a smaller depth.", maxRanked, l.Sort)
		}
		if depth <= 1 || !entry.Type.IsDir() || entry.Name == ".git" {
			continue
		}
		if path := filepath.Join(dir, entry.Name); l.Guarded(path) {
			l.Unlisted++
		} else if err := l.folder(ctx, path, prefix+entry.Name+"/", depth-1); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (l *lister) rank(entry *rankedEntry) {
	switch info, err := os.Lstat(filepath.Join(l.Root, entry.prefix, entry.Name)); {
	case err != nil:
	case l.Sort == ByTime:
		entry.rank = info.ModTime().UnixNano()
	case !info.IsDir():
		entry.rank = info.Size()
	}
}

func (l *lister) show(prefix string, entry nofollow.Entry) {
	if l.Total++; l.full || l.Total <= l.Skip {
		return
	}
	name := prefix + entry.Name
	text := append(l.text, charset.Printable(name)...)
	if entry.Type.IsDir() {
		text = append(text, '/')
	} else if !entry.Type.IsRegular() {
		if target, err := os.Readlink(filepath.Join(l.Root, name)); err == nil {
			text = append(text, " -> "+charset.Printable(target)...)
		} else if kind := Kind(entry.Type); kind != "file" {
			text = append(text, " ("+kind+")"...)
		}
	}
	if l.Long || l.ranked != nil {
		if info, err := os.Lstat(filepath.Join(l.Root, name)); err == nil {
			if text = append(text, '\t'); info.IsDir() {
				text = append(text, '-')
			} else {
				text = strconv.AppendInt(text, info.Size(), 10)
			}
			text = info.ModTime().UTC().AppendFormat(append(text, '\t'), time.RFC3339)
		}
	}
	// The first entry is shown whatever the limit, so that paging gets on.
	if l.full = len(text) >= l.Limit && l.Shown > 0; !l.full {
		l.text, l.Shown = append(text, '\n'), l.Shown+1
	}
}
