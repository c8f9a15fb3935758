package legacy

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/realpath"
)

const (
	journalSuffix = ".journal"
	idPrefix      = "undo_"
)

// formats are the lines that a journal starts with.
var formats = [...]string{"deskrig undo 1\n", "deskrig undo 2\n"}

// Store is the folder of segments, which need not exist.
type Store string

// IsID reports whether an id has the shape of this store's.
func IsID(id string) bool {
	_, _, ok := parseID(id)
	return ok
}

func parseID(id string) (segment string, at int64, ok bool) {
	rest, prefixed := strings.CutPrefix(id, idPrefix)
	segment, offset, _ := strings.Cut(rest, "_")
	_, badName := strconv.ParseUint(segment, 16, 64)
	at, badOffset := strconv.ParseInt(offset, 36, 64)
	return segment, at, prefixed && badName == nil && badOffset == nil && at >= 0
}

func (s Store) journal(segment string) string { return filepath.Join(string(s), segment+journalSuffix) }

// shelf is the folder for what a change set aside.
func (s Store) shelf(id string) string {
	segment, at, _ := parseID(id)
	dir, _ := realpath.Resolve(string(s))
	return filepath.Join(dir, segment, strconv.FormatInt(at, 36))
}

func (s Store) segments() (names []string) {
	entries, _ := os.ReadDir(string(s))
	for _, entry := range entries {
		if name, isJournal := strings.CutSuffix(entry.Name(), journalSuffix); isJournal {
			names = append(names, name)
		}
	}
	return names
}

func (s Store) read(segment string, use func(*io.SectionReader) error) error {
	file, err := os.Open(s.journal(segment))
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	start := make([]byte, len(formats[0]))
	if _, err := file.ReadAt(start, 0); err != nil || !slices.Contains(formats[:], string(start)) {
		return fault.New(fault.Unavailable, "%s is not in a format that this Deskrig reads. Undo with the version that wrote it.", file.Name())
	}
	return use(io.NewSectionReader(file, 0, info.Size()))
}

// Get returns a whole change, or fs.ErrNotExist.
func (s Store) Get(id string) (c *Change, err error) {
	segment, at, _ := parseID(id)
	err = s.read(segment, func(journal *io.SectionReader) error {
		c, err = decode(journal, at, true)
		if err != nil {
			return fs.ErrNotExist
		}
		c.ID = id
		return nil
	})
	return c, err
}

// summaries returns every change that can be read, each segment's newest first.
func (s Store) summaries() (changes []*Change) {
	for _, segment := range s.segments() {
		_ = s.read(segment, func(journal *io.SectionReader) error {
			for _, at := range slices.Backward(recordStarts(journal)) {
				if c, err := decode(journal, at, false); err == nil {
					c.ID = idPrefix + segment + "_" + strconv.FormatInt(at, 36)
					changes = append(changes, c)
				}
			}
			return nil
		})
	}
	return changes
}

// Recent returns the summaries of the latest n changes that wanted accepts, newest first.
func (s Store) Recent(n int, wanted func(*Change) bool) []*Change {
	if n <= 0 {
		return nil
	}
	found := slices.DeleteFunc(s.summaries(), func(c *Change) bool { return c.State == Failed || !wanted(c) })
	slices.SortStableFunc(found, func(a, b *Change) int { return b.Time.Compare(a.Time) })
	return found[:min(n, len(found))]
}

// overwrite writes into a change's record, and frees what it set aside.
func (s Store) overwrite(id string, skip int64, data []byte) error {
	segment, at, _ := parseID(id)
	file, err := os.OpenFile(s.journal(segment), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(data, at+skip)
	return errors.Join(err, file.Close(), removeShelves(s.shelf(id)))
}

// Finish marks a change as undone. If that fails, undoing it again finds its files changed.
func (s Store) Finish(id string) { _ = s.overwrite(id, 0, []byte{byte(Undone)}) }

// Purge erases each change to a path that matches, and returns how many there were.
func (s Store) Purge(matches func(path string) bool) (count int, err error) {
	for _, summary := range s.summaries() {
		c, unreadable := s.Get(summary.ID)
		if unreadable == nil && slices.ContainsFunc(c.Paths(), matches) {
			err = errors.Join(err, s.overwrite(c.ID, headerSize, make([]byte, c.size)))
			count++
		}
	}
	return count, err
}

// Prune drops the segments that have not been written for so long.
func (s Store) Prune(age time.Duration) {
	for _, segment := range s.segments() {
		info, err := os.Stat(s.journal(segment))
		// While its files stay the journal does too, and the next pass tries again.
		if err == nil && time.Since(info.ModTime()) > age && removeShelves(filepath.Join(string(s), segment)) == nil {
			_ = os.Remove(s.journal(segment))
		}
	}
}

func removeShelves(dir string) error {
	// A folder that was set aside may be read-only.
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
