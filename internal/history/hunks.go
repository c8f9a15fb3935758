package history

import (
	"bytes"
	"io/fs"
	"os"
	"slices"

	"github.com/deskrig/deskrig/internal/history/linediff"
)

// An undo takes back whole entries of recorded changes. To take back anything else,
// such as a hunk, a change is made up that did just that. Its undo is then planned,
// merged with later work and recorded like any other. Its Undoes go into that record.

// isMadeUp is true for a change that is not in the journal.
func (c *Change) isMadeUp() bool { return c.seq == 0 }

func madeUp(latest Summary, entries []Entry, undoes []reference) *Selection {
	p := part{change: &Change{Entries: entries, Undoes: undoes, status: done}, places: allPlaces(entries)}
	return &Selection{Latest: latest, parts: []part{p}}
}

// Version is a file or link that history has not seen for itself. The zero value is none.
type Version struct {
	Kind    Kind
	Mode    fs.FileMode
	Content []byte
}

// Difference is two versions of one path.
type Difference struct {
	Path          string
	Before, After Version
}

// SelectDifferences returns a selection whose undo leads from each After to its Before.
func (h *History) SelectDifferences(differences ...Difference) (*Selection, error) {
	entries, err := h.entriesOf(differences...)
	return madeUp(Summary{Path: differences[0].Path}, entries, nil), err
}

func (h *History) entriesOf(differences ...Difference) ([]Entry, error) {
	entries := make([]Entry, len(differences))
	for i, d := range differences {
		owned := State{UID: uint32(os.Getuid()), GID: uint32(os.Getgid())}
		if info, err := os.Lstat(d.Path); err == nil {
			owned = StateOf(info)
		}
		before, err := h.keepVersion(d.Before, owned)
		if err != nil {
			return nil, err
		}
		after, err := h.keepVersion(d.After, owned)
		if err != nil {
			return nil, err
		}
		entries[i] = Entry{Path: d.Path, Before: before, After: after}
	}
	return entries, nil
}

func (h *History) keepVersion(version Version, owned State) (State, error) {
	if version.Kind == Absent {
		return State{}, nil
	}
	content, err := h.put(version.Content)
	if err != nil {
		return State{}, errUnavailable(err)
	}
	return State{Content: content, Kind: version.Kind, Mode: version.Mode, UID: owned.UID, GID: owned.GID}, nil
}

// Hunk is one hunk of a text file's change.
type Hunk struct {
	Path string
	Of   linediff.Comparison
	linediff.Hunk
}

// SelectHunk returns a selection whose undo takes back one hunk. From has the changes
// that the hunk is a part of, or is nil if history does not know them.
func (h *History) SelectHunk(from *Selection, hunk Hunk) (*Selection, error) {
	with, without := bytes.Join(hunk.Of.New, nil), hunk.Of.Without(hunk.Hunk)
	entries, err := h.entriesOf(edited(hunk.Path, without, with))
	if err != nil || from == nil {
		return madeUp(Summary{Path: hunk.Path}, entries, nil), err
	}
	var undoes []reference
	for _, p := range from.parts {
		hasShare := func(e Entry) bool { return e.Path == hunk.Path && h.tellsApart(e, with, without) }
		if !p.change.isMadeUp() && slices.ContainsFunc(p.entries(), hasShare) {
			undoes = append(undoes, someLinesOf(p.change))
		}
	}
	return madeUp(from.Latest, entries, undoes), nil
}

// SelectHunkRedo returns a selection whose undo brings back one hunk, while others of
// the file stay undone.
func (h *History) SelectHunkRedo(from *Selection, hunk Hunk) (*Selection, error) {
	entries, err := h.entriesOf(edited(hunk.Path, hunk.Of.With(hunk.Hunk), bytes.Join(hunk.Of.Old, nil)))
	if err != nil {
		return nil, err
	}
	undoes, err := h.revive(from, func(path string) bool { return path == hunk.Path }, true)
	return madeUp(from.Latest, entries, undoes), err
}

// edited leaves the mode out: one that is the same on both sides stays as the disk has it.
func edited(path string, before, after []byte) Difference {
	const mode = 0o644
	return Difference{Path: path, Before: Version{File, mode, before}, After: Version{File, mode, after}}
}

// tellsApart reports whether an entry has a hunk that stands in one text and is undone in the other.
func (h *History) tellsApart(e Entry, one, other []byte) bool {
	texts, _ := h.texts(e.Before, e.After)
	if texts == nil { // it made the file, and so has a share in every line
		return true
	}
	compared := linediff.Compare(texts[0], texts[1])
	return !slices.Equal(compared.Undone(one), compared.Undone(other))
}

func someLinesOf(c *Change) reference { return reference{Seq: c.seq, Entries: []int{}, Lines: true} }

// hasLinesUndone reports whether a hunk of a change's file has been taken back, and not brought back.
func (v *view) hasLinesUndone(seq uint64, path string) bool {
	return slices.ContainsFunc(v.undos[seq], func(u undoing) bool {
		there, found := v.placesIn(u.by)[path]
		return u.Lines && found && !v.isUndone(u.by, there, path)
	})
}
