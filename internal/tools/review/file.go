package review

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/base/charset"
	"github.com/deskrig/deskrig/internal/base/nofollow"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/history"
	"github.com/deskrig/deskrig/internal/history/linediff"
)

// The states of a file, and of all of them. Where nothing is undone there is none.
const (
	stateUndone = "undone"
	statePartly = "partly undone"
)

// File is one file's change.
type File struct {
	// Path and From are relative to the root, if they lie in it.
	Path string `json:"path"`
	From string `json:"from,omitempty"`

	// Status is added, deleted, modified or renamed.
	Status  string `json:"status"`
	State   string `json:"state,omitempty"`
	Version string `json:"version"`

	Before *Side `json:"before,omitempty"`
	After  *Side `json:"after,omitempty"`

	Added   int  `json:"added"`
	Removed int  `json:"removed"`
	Binary  bool `json:"binary,omitempty"`

	// Missing is why the content cannot be shown. Deferred says that it comes if the file is asked for alone.
	Missing  string `json:"missing,omitempty"`
	TooLarge bool   `json:"too_large,omitempty"`
	Deferred bool   `json:"deferred,omitempty"`

	Hunks []Hunk `json:"hunks,omitempty"`

	// Below is the unchanged text after the last hunk.
	Below string `json:"below,omitempty"`
}

// Side is a file before or after.
type Side struct {
	Size       int64 `json:"size"`
	Executable bool  `json:"executable,omitempty"`
	Link       bool  `json:"link,omitempty"`

	// Image is the content in base 64, if a browser can draw it.
	Image string `json:"image,omitempty"`
}

// Hunk is changed lines with their context.
type Hunk struct {
	ID string `json:"id"`

	// Old and New are the numbers of its first line.
	Old int `json:"old"`
	New int `json:"new"`

	// Lines are as in a unified diff.
	Lines string `json:"lines"`

	// Above is the unchanged text since the last hunk. A large file has none.
	Above  string `json:"above,omitempty"`
	Undone bool   `json:"undone,omitempty"`
}

// describe gives what is known of a change without its content.
func (w *work) describe(c change) *File {
	f := &File{Path: w.name(c.after.path), Status: "modified", Version: c.version()}
	f.Before = c.before.describe()
	f.After = c.after.describe()
	switch {
	case c.before.path != c.after.path:
		f.Status = "renamed"
		f.From = w.name(c.before.path)
	case !c.before.exists():
		f.Status = "added"
	case !c.after.exists():
		f.Status = "deleted"
	}
	if c.undone {
		f.State = stateUndone
	}
	f.Missing = cmp.Or(c.before.missing, c.after.missing)
	f.TooLarge = max(c.before.Size, c.after.Size) > maxFile
	return f
}

func (w *work) name(path string) string {
	if realpath.Within(w.root, path) {
		path = history.RelativeName(w.root, path)
	}
	return charset.Printable(path)
}

func (s side) describe() *Side {
	if !s.exists() {
		return nil
	}
	return &Side{Size: s.Size, Executable: s.isExecutable(), Link: s.Kind == history.Link}
}

func (f *File) isReadable() bool { return f.Missing == "" && !f.TooLarge }

func hasTooManyLines(text []byte) bool { return bytes.Count(text, []byte("\n")) > maxLines }

// fill adds a file's content, and returns the comparison that its hunks are of.
func (w *work) fill(f *File, c change, before, after []byte) (compared linediff.Comparison) {
	if linediff.IsBinary(before) || linediff.IsBinary(after) {
		f.Binary = true
		f.Before.picture(before)
		f.After.picture(after)
		return compared
	}
	if hasTooManyLines(before) || hasTooManyLines(after) {
		f.TooLarge = true
		return compared
	}
	compared = linediff.Compare(before, after)
	withUnchanged := len(before) <= maxUnchanged
	done := 0
	for _, hunk := range compared.Hunks {
		around := compared.Around(hunk)
		shown := Hunk{Old: around.Start + 1, New: around.Start + 1 + hunk.New.Start - hunk.Old.Start, Undone: c.undone}
		shown.Lines = unified(compared.Old, hunk.Edits)
		shown.ID = digest(fmt.Sprint(hunk.Old, hunk.New))
		if withUnchanged {
			shown.Above = textOf(compared.Old[done:around.Start])
		}
		done = around.End
		added, removed := linediff.Count(hunk.Edits)
		f.Added += added
		f.Removed += removed
		f.Hunks = append(f.Hunks, shown)
	}
	if withUnchanged && len(f.Hunks) > 0 {
		f.Below = textOf(compared.Old[done:])
	}
	if _, isRecorded := w.source.(recorded); isRecorded && c.isEdit() && !c.undone {
		f.markUndone(c, compared)
	}
	return compared
}

// markUndone goes by the disk, so it holds however a hunk was taken back.
func (f *File) markUndone(c change, compared linediff.Comparison) {
	now, ok := readNow(c.after.path)
	if !ok || hasTooManyLines(now) {
		return
	}
	undone := compared.Undone(now)
	for i := range undone {
		f.Hunks[i].Undone = undone[i]
	}
	switch {
	case !slices.Contains(undone, true):
	case !slices.Contains(undone, false) && c.isOnlyLines():
		f.State = stateUndone
	default:
		f.State = statePartly
	}
}

// isOnlyLines reports whether the hunks are all of a change.
func (c change) isOnlyLines() bool {
	return c.before.path == c.after.path && c.before.Mode == c.after.Mode
}

// readNow reads a path if a file of a fit size is there.
func readNow(path string) (content []byte, ok bool) {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxFile {
		return nil, false
	}
	file, err := nofollow.Reader(path)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	content, err = io.ReadAll(io.LimitReader(file, maxFile))
	return content, err == nil
}

// unified returns one hunk's lines, without its header.
func unified(old [][]byte, edits []linediff.Edit) string {
	var out bytes.Buffer
	linediff.WriteUnified(&out, old, edits)
	_, lines, _ := bytes.Cut(out.Bytes(), []byte("\n"))
	return charset.Text(lines)
}

func textOf(lines [][]byte) string { return charset.Text(bytes.Join(lines, nil)) }

// isImage also wants it to be no text, since a few letters are enough for some formats' signatures.
func isImage(content []byte) bool {
	return linediff.IsBinary(content) && strings.HasPrefix(http.DetectContentType(content), "image/")
}

func (s *Side) picture(content []byte) {
	if s != nil && isImage(content) {
		s.Image = base64.StdEncoding.EncodeToString(content)
	}
}

// weight is about how many bytes the content adds to a reply.
func (f *File) weight() int {
	weight := len(f.Below)
	for _, hunk := range f.Hunks {
		weight += len(hunk.Lines) + len(hunk.Above)
	}
	for _, s := range []*Side{f.Before, f.After} {
		if s != nil {
			weight += len(s.Image)
		}
	}
	return weight
}

// withhold takes the content out again, and leaves the counts.
func (f *File) withhold() {
	f.Deferred = true
	f.Hunks = nil
	f.Below = ""
	for _, s := range []*Side{f.Before, f.After} {
		if s != nil {
			s.Image = ""
		}
	}
}
