package history

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/realpath"
)

const (
	// format starts every journal. One with a later version is not read.
	format      = "deskrig undo 2\n"
	firstFormat = "deskrig undo 1\n"

	journalSuffix = ".journal"
	idPrefix      = "undo_"

	// A segment is dropped whole, so it is kept small and short.
	segmentSize = 16 << 20
	segmentAge  = 24 * time.Hour
)

// Limits bound what a store keeps.
type Limits struct {
	Age time.Duration

	// Total is in bytes for the store, and Change for one change.
	Total, Change int64
}

// DefaultLimits are those that the manual states.
func DefaultLimits() Limits {
	return Limits{Age: 30 * 24 * time.Hour, Total: 4 << 30, Change: 1 << 30}
}

// Store is safe for use by many goroutines, and its folder by many processes.
type Store struct {
	Limits Limits

	// Dir returns the store's real path, and makes the folder on first use.
	Dir func() (string, error)

	mu      sync.Mutex
	current *segment
}

type segment struct {
	name    string
	file    *os.File
	started time.Time

	// end is the journal's size, and aside that of the files set aside.
	end, aside int64

	// starts has the offset of each record.
	starts []int64
}

// New returns the store in a folder. Nothing is opened yet.
func New(dir string, limits Limits) *Store {
	resolved := sync.OnceValues(func() (string, error) { return realpath.Resolve(dir) })
	return &Store{Limits: limits, Dir: func() (string, error) {
		real, err := resolved()
		if err != nil {
			return "", err
		}
		return real, os.MkdirAll(real, 0o700)
	}}
}

// Close releases the open journal. A later change starts another.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closeSegment()
}

func (s *Store) closeSegment() {
	if s.current != nil {
		s.current.file.Close()
		s.current = nil
	}
}

// Begin records a change that is about to be made, and sets its ID. The record
// then outlives this process; if durable is set, also a power cut.
func (s *Store) Begin(c *Change, durable bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	c.Time, c.State = time.Now().UTC(), Begun
	if err := s.append(c, durable); err != nil {
		// Nothing may follow a partial record.
		s.closeSegment()
		return fault.New(fault.Unavailable, "The change cannot be recorded for undo (%w), so it was not made. Free some space in Deskrig's home folder.", err)
	}
	return nil
}

func (s *Store) append(c *Change, durable bool) error {
	pieces, size, err := encode(c)
	if err != nil {
		return err
	}
	size += c.Aside
	if !s.current.takes(size, min(segmentSize, s.Limits.Total/8)) {
		if err := s.startSegment(size); err != nil {
			return err
		}
	}
	seg := s.current
	c.ID = idPrefix + seg.name + "_" + strconv.FormatInt(seg.end, 36)
	start := seg.end
	for _, piece := range pieces {
		if _, err := seg.file.WriteAt(piece, seg.end); err != nil {
			return err
		}
		seg.end += int64(len(piece))
	}
	seg.aside, seg.starts = seg.aside+c.Aside, append(seg.starts, start)
	if durable {
		return seg.file.Sync()
	}
	return nil
}

func (seg *segment) takes(size, limit int64) bool {
	if seg == nil || seg.end+seg.aside+size > limit || time.Since(seg.started) > segmentAge {
		return false
	}
	// Another process, or the person, may have dropped it.
	_, err := os.Lstat(seg.file.Name())
	return err == nil
}

func (s *Store) startSegment(room int64) error {
	s.closeSegment()
	dir, err := s.Dir()
	if err != nil {
		return err
	}
	s.prune(dir, room)
	name := fmt.Sprintf("%010x", rand.Uint64()>>24)
	file, err := os.OpenFile(filepath.Join(dir, name+journalSuffix), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	s.current = &segment{name: name, file: file, started: time.Now(), end: int64(len(format))}
	_, err = file.WriteString(format)
	return err
}

// Mark records how a change ended, or that it was taken back.
func (s *Store) Mark(c *Change, state State) error {
	name, at, _ := parseID(c.ID)
	c.State = state
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != nil && s.current.name == name {
		_, err := s.current.file.WriteAt([]byte{byte(state)}, at)
		return err
	}
	file, err := s.openJournal(name, os.O_WRONLY)
	if err != nil {
		return err
	}
	_, err = file.WriteAt([]byte{byte(state)}, at)
	return errors.Join(err, file.Close())
}

// Shelf returns the real path of the folder for what a change sets aside. The
// folder may not exist.
func (s *Store) Shelf(c *Change) (string, error) {
	name, at, _ := parseID(c.ID)
	dir, err := s.Dir()
	return filepath.Join(dir, name, strconv.FormatInt(at, 36)), err
}

// Get returns a whole change.
func (s *Store) Get(id string) (*Change, error) {
	name, at, ok := parseID(id)
	var c *Change
	err := fs.ErrNotExist
	if ok {
		err = s.withJournal(name, func(journal *io.SectionReader) (err error) {
			if c, err = decode(journal, at, true); err != nil {
				return fs.ErrNotExist
			}
			return nil
		})
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New(fault.NotFound, "There is no change %.60q; it may have been dropped for age or space. `deskrig undo --list` shows those that are kept.", id)
	}
	if err != nil {
		return nil, err
	}
	c.ID = id
	return c, nil
}

func (s *Store) openJournal(name string, flag int) (*os.File, error) {
	dir, err := s.Dir()
	if err != nil {
		return nil, err
	}
	return os.OpenFile(filepath.Join(dir, name+journalSuffix), flag, 0)
}

func (s *Store) withJournal(name string, use func(*io.SectionReader) error) error {
	file, err := s.openJournal(name, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	start := make([]byte, len(format))
	if _, err := file.ReadAt(start, 0); err != nil || string(start) != format && string(start) != firstFormat {
		return fault.New(fault.Unavailable, "%s is not in a format that this Deskrig reads. Undo with the version that wrote it.", file.Name())
	}
	return use(io.NewSectionReader(file, 0, info.Size()))
}

func parseID(id string) (segment string, at int64, ok bool) {
	segment, offset, _ := strings.Cut(strings.TrimPrefix(id, idPrefix), "_")
	_, badName := strconv.ParseUint(segment, 16, 64)
	at, badOffset := strconv.ParseInt(offset, 36, 64)
	return segment, at, badName == nil && badOffset == nil && at >= 0
}

// StateOf reads a change's state afresh.
func (s *Store) StateOf(c *Change) (State, error) {
	name, at, _ := parseID(c.ID)
	var state [1]byte
	err := s.withJournal(name, func(journal *io.SectionReader) error {
		_, err := journal.ReadAt(state[:], at)
		return err
	})
	return State(state[0]), err
}

// Release frees what a change set aside, once it is undone or has failed.
func (s *Store) Release(c *Change) {
	if dir, err := s.Shelf(c); err == nil && c.ID != "" {
		_ = removeShelves(dir)
	}
}
