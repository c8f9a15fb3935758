package history

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/deskrig/deskrig/internal/base/charset"
	"github.com/deskrig/deskrig/internal/base/parallel"
	"github.com/deskrig/deskrig/internal/base/secret"
	"github.com/deskrig/deskrig/internal/history/blob"
	"github.com/deskrig/deskrig/internal/history/gitpatch"
	"github.com/deskrig/deskrig/internal/history/linediff"
)

// Net returns what a selection's changes did, as if nothing had come between them,
// and the paths for which that cannot be shown.
func (h *History) Net(s *Selection) ([]Entry, []Left, error) {
	w := h.newRewind(s)
	for _, p := range s.parts {
		for _, e := range p.entries() {
			switch {
			case e.Skip > 0:
				w.places[e.Path].left = "text was appended to this large file"
			case e.omitted():
				w.places[e.Path].left = max(e.Before.Gap, e.After.Gap).String()
			}
		}
	}
	if err := w.all(s); err != nil {
		return nil, nil, err
	}
	entries := w.entries()
	for i := range entries {
		e := &entries[i]
		e.Before, e.After = e.After, e.Before
	}
	return entries, w.left(), nil
}

// PatchOptions is how a patch is written.
type PatchOptions struct {
	// Root is the folder that paths are relative to.
	Root string

	// Secret names the files whose lines are masked.
	Secret func(path string) bool

	// Binary has the content of binary files included, and CountOnly no text at all.
	Binary, CountOnly bool
}

// FilePatch is one file's part of a patch that git apply takes.
type FilePatch struct {
	Path string `json:"path"`

	// Status is added, deleted, modified or renamed, which has From.
	Status string `json:"status"`
	From   string `json:"from,omitempty"`

	Added   int  `json:"added"`
	Removed int  `json:"removed"`
	Binary  bool `json:"binary,omitempty"`
	Masked  bool `json:"masked,omitempty"`

	// Missing is why the content cannot be shown.
	Missing string `json:"missing,omitempty"`

	Text []byte `json:"-"`
}

// Patch passes on each file's part in order, until each returns false.
func (h *History) Patch(ctx context.Context, entries []Entry, options PatchOptions, each func(*FilePatch) (more bool)) error {
	for files := h.pairUp(entries); len(files) > 0; {
		batch := files[:batchLength(files)]
		files = files[len(batch):]
		patches := make([]*FilePatch, len(batch))
		err := parallel.For(len(batch), func(i int) (err error) {
			patches[i], err = h.filePatch(batch[i], options)
			return cmp.Or(err, ctx.Err())
		})
		if err != nil {
			return err
		}
		for _, patch := range patches {
			if !each(patch) {
				return nil
			}
		}
	}
	return nil
}

// batchLength bounds the content that is in memory at once.
func batchLength(files []filePair) (length int) {
	const maxFiles, maxBytes = 256, 16 << 20
	for size := int64(0); length < min(len(files), maxFiles) && size < maxBytes; length++ {
		size += files[length].Before.Size + files[length].After.Size
	}
	return length
}

// filePair is a change to a file or link, which was at from.
type filePair struct {
	Entry
	from string
}

// pairUp leaves out folders, and joins the two ends of a rename.
func (h *History) pairUp(entries []Entry) (pairs []filePair) {
	var files []Entry
	for _, e := range entries {
		if e.Before.Kind == Folder {
			e.Before = State{}
		}
		if e.After.Kind == Folder {
			e.After = State{}
		}
		if e.counts() {
			files = append(files, e)
		}
	}
	sources := map[int]int{}
	moved := map[int]bool{}
	renames := findRenames(files)
	h.addEditedRenames(files, renames, func(Entry) bool { return true })
	for to, from := range renames {
		if files[to].Before.Kind == Absent && files[from].After.Kind == Absent {
			sources[to] = from
			moved[from] = true
		}
	}
	for i, e := range files {
		from, renamed := sources[i]
		switch {
		case moved[i]:
		case renamed:
			e.Before = files[from].Before
			pairs = append(pairs, filePair{e, files[from].Path})
		case e.Before.Kind != Absent && e.After.Kind != Absent && e.Before.Kind != e.After.Kind:
			pairs = append(pairs, filePair{Entry{Path: e.Path, Before: e.Before}, e.Path}, filePair{Entry{Path: e.Path, After: e.After}, e.Path})
		default:
			pairs = append(pairs, filePair{e, e.Path})
		}
	}
	return pairs
}

func (h *History) filePatch(pair filePair, options PatchOptions) (*FilePatch, error) {
	patch := &FilePatch{Path: pair.Path, Status: pair.status()}
	if pair.from != pair.Path {
		patch.From = pair.from
	}
	file := gitpatch.File{
		Old: gitpatch.Side{Name: RelativeName(options.Root, pair.from), Mode: gitMode(pair.Before)},
		New: gitpatch.Side{Name: RelativeName(options.Root, pair.Path), Mode: gitMode(pair.After)},
	}
	if !pair.Before.SameContent(pair.After) {
		if gap := max(pair.Before.Gap, pair.After.Gap); gap != NoGap {
			return patch.lacking(file.New.Name, gap.String()), nil
		}
		var oldErr, newErr error
		file.Old.Content, oldErr = h.Content(pair.Before)
		file.New.Content, newErr = h.Content(pair.After)
		if err := cmp.Or(oldErr, newErr); errors.Is(err, blob.ErrGone) {
			return patch.lacking(file.New.Name, blob.ErrGone.Error()), nil
		} else if err != nil {
			return nil, err
		}
		patch.Masked = options.Secret != nil && (options.Secret(pair.Path) || options.Secret(pair.from))
	}
	if patch.Masked {
		file.Mask = maskLine
	}
	compared := file.Compare()
	patch.Added, patch.Removed = linediff.Count(compared.Edits)
	patch.Binary = compared.Binary
	if !options.CountOnly {
		patch.Text = compared.Text(options.Binary && !patch.Masked)
	}
	return patch, nil
}

// lacking gives a line that git apply passes over.
func (patch *FilePatch) lacking(name, reason string) *FilePatch {
	patch.Missing = reason
	patch.Text = fmt.Appendf(nil, "# %s was %s, and is not shown: %s\n", charset.Printable(name), patch.Status, reason)
	return patch
}

func (pair filePair) status() string {
	switch {
	case pair.from != pair.Path:
		return "renamed"
	case pair.Before.Kind == Absent:
		return "added"
	case pair.After.Kind == Absent:
		return "deleted"
	}
	return "modified"
}

// RelativeName returns a path as a patch has it.
func RelativeName(root, path string) string {
	if relative, err := filepath.Rel(root, path); err == nil {
		path = relative
	}
	return filepath.ToSlash(path)
}

func gitMode(s State) gitpatch.Mode {
	switch {
	case s.Kind == Absent:
		return gitpatch.None
	case s.Kind == Link:
		return gitpatch.Link
	case s.Mode&0o100 != 0:
		return gitpatch.Executable
	}
	return gitpatch.Plain
}

// variableName is short and in capitals, which a line of a key in base64 is not.
var variableName = regexp.MustCompile(`^\s*(export\s+)?[A-Z][A-Z0-9_]{0,47}\s*=`)

// maskLine leaves only the name of a variable.
func maskLine(line []byte) []byte {
	if len(bytes.TrimSpace(line)) == 0 {
		return line
	}
	return slices.Concat(variableName.Find(line), []byte(secret.Mask+"\n"))
}
