package history

import (
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Recent returns the summaries of the latest n changes that wanted accepts,
// newest first.
func (s *Store) Recent(n int, wanted func(*Change) bool) ([]*Change, error) {
	dir, err := s.Dir()
	if err != nil {
		return nil, err
	}
	var found []*Change
	for _, journal := range journals(dir) {
		// A file's time can lag the clock by as much as FAT's two seconds.
		if len(found) == n && journal.ModTime().Add(2*time.Second).Before(found[n-1].Time) {
			break
		}
		taken := 0
		for c := range s.backward(journal, s.ownStarts(journal)) {
			if c.State != Failed && wanted(c) {
				if found, taken = append(found, c), taken+1; taken == n {
					break
				}
			}
		}
		// Stable, for a clock so coarse that neighbours tie.
		slices.SortStableFunc(found, func(a, b *Change) int { return b.Time.Compare(a.Time) })
		found = found[:min(n, len(found))]
	}
	return found, nil
}

// prune drops the oldest segments until the rest, and room, are within limits.
func (s *Store) prune(dir string, room int64) {
	used := room + min(segmentSize, s.Limits.Total/8)
	for _, journal := range journals(dir) {
		shelves := filepath.Join(dir, segmentName(journal))
		used += journal.Size()
		if _, err := os.Lstat(shelves); err == nil {
			for c := range s.backward(journal, nil) {
				if c.State == Begun || c.State == Done {
					used += c.Aside
				}
			}
		}
		if used > s.Limits.Total || time.Since(journal.ModTime()) > s.Limits.Age {
			// While its files stay the journal does too, and the next pass tries again.
			if removeShelves(shelves) == nil {
				os.Remove(filepath.Join(dir, journal.Name()))
			}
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

// backward yields the summaries in a journal, the latest first. Starts are its
// records' offsets, if they are known.
func (s *Store) backward(journal fs.FileInfo, starts []int64) iter.Seq[*Change] {
	name := segmentName(journal)
	return func(yield func(*Change) bool) {
		_ = s.withJournal(name, func(records *io.SectionReader) error {
			if starts == nil {
				starts = recordStarts(records)
			}
			for _, at := range slices.Backward(starts) {
				if c, err := decode(records, at, false); err == nil {
					if c.ID = idPrefix + name + "_" + strconv.FormatInt(at, 36); !yield(c) {
						break
					}
				}
			}
			return nil
		})
	}
}

// ownStarts returns the offsets of the records in the journal that this process
// writes, which is where most searches end.
func (s *Store) ownStarts(journal fs.FileInfo) []int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil || s.current.name != segmentName(journal) {
		return nil
	}
	return s.current.starts
}

// journals lists the segments, the one last written first.
func journals(dir string) []fs.FileInfo {
	entries, _ := os.ReadDir(dir)
	var found []fs.FileInfo
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), journalSuffix) {
			continue
		}
		if info, err := entry.Info(); err == nil {
			found = append(found, info)
		}
	}
	slices.SortFunc(found, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return found
}

func segmentName(journal fs.FileInfo) string {
	return strings.TrimSuffix(journal.Name(), journalSuffix)
}
