package blob

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// youth is how long a blob that nothing names yet is left alone, since a call may
// be about to name it.
const youth = 10 * time.Minute

// Verdict is what a sweep does with a blob.
type Verdict int

// The verdicts.
const (
	// Unknown is a blob that nothing names. It goes once its pack is old.
	Unknown Verdict = iota
	Keep
	Drop
)

// sweptPack is a pack, and those of its blobs that stay.
type sweptPack struct {
	*pack
	kept      []Sum
	keptBytes int64
}

// Sweep frees the space of blobs that are not needed. Unless it is thorough, a
// pack is left as it is while most of it is in use. Other processes must Reload
// afterwards, and no two may sweep at once.
func (s *Store) Sweep(judge func(Sum) Verdict, thorough bool) error {
	s.sealing.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.reload(); err != nil {
		return err
	}
	s.removeStrays()
	packs := s.sortOut(judge, thorough)
	// Those with the least to copy go first, which makes room on a full disk.
	slices.SortFunc(packs, func(a, b sweptPack) int { return cmp.Compare(a.keptBytes, b.keptBytes) })
	const manyPacks = 64
	var failures []error
	for _, p := range packs {
		wasteful := p.keptBytes < p.size*9/10 || p.size == 0
		small := len(packs) > manyPacks && p.size < s.packSize/8
		if wasteful || small || (thorough && p.keptBytes < p.size) {
			failures = append(failures, s.dissolve(p))
		}
	}
	return errors.Join(append(failures, s.reload())...)
}

func (s *Store) sortOut(judge func(Sum) Verdict, thorough bool) []sweptPack {
	packs := make([]sweptPack, len(s.packs))
	young := make([]bool, len(s.packs))
	for i, p := range s.packs {
		packs[i].pack = p
		info, err := os.Stat(p.path)
		young[i] = !thorough && err == nil && time.Since(info.ModTime()).Abs() < youth
	}
	for sum, at := range s.blobs {
		if verdict := judge(sum); verdict == Keep || (verdict == Unknown && young[at.pack]) {
			packs[at.pack].kept = append(packs[at.pack].kept, sum)
			packs[at.pack].keptBytes += int64(at.size)
		}
	}
	return packs
}

// dissolve removes a pack, once the blobs that stay are safely in another.
func (s *Store) dissolve(p sweptPack) error {
	for _, sum := range p.kept {
		record, err := readRecord(p.path, s.blobs[sum])
		if err == nil {
			err = s.append(sum, record)
		}
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	s.sealing.Wait()
	if s.active != nil && len(p.kept) > 0 {
		if err := s.active.file.Sync(); err != nil {
			return err
		}
	}
	_ = os.Remove(tablePath(p.path))
	return os.Remove(p.path)
}

// removeStrays removes what a crash left: half a table, or the table of no pack.
func (s *Store) removeStrays() {
	wanted := map[string]bool{}
	for _, p := range s.packs {
		wanted[p.path] = true
		wanted[tablePath(p.path)] = true
	}
	entries, _ := os.ReadDir(s.dir)
	for _, entry := range entries {
		if path := filepath.Join(s.dir, entry.Name()); !wanted[path] && filepath.Ext(path) != packSuffix {
			_ = os.Remove(path)
		}
	}
}
