// Package blob stores bytes under their hash, compressed and once each. It knows
// nothing of files or of what still needs a blob.
//
// The store is a folder of packs. Each process appends to a pack of its own, so
// writing takes no lock, and finds other processes' blobs by looking again when
// it misses one.
package blob

import (
	"crypto/sha256"
	"errors"
	"os"
	"sync"

	"github.com/klauspost/compress/snappy"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// Sum names a blob: the first half of its SHA-256.
type Sum [16]byte

// SumOf returns the name that Put would give.
func SumOf(data []byte) Sum {
	whole := sha256.Sum256(data)
	return Sum(whole[:len(Sum{})])
}

// ErrGone is the cause of an error about a blob that the store lacks.
var ErrGone = errors.New("its content is no longer in the store")

// location is where a blob's record stands in one of Store.packs.
type location struct{ pack, offset, size uint32 }

// Store is safe for use by many goroutines, and its folder by many processes.
type Store struct {
	dir string

	// packSize is when a pack is full. Space is freed a pack at a time.
	packSize int64

	recent *recentSums

	mu     sync.RWMutex
	blobs  map[Sum]location
	packs  []*pack
	active *pack

	sealing sync.WaitGroup
}

// New returns the store in a folder. It is empty until Reload.
func New(dir string, packSize int64) *Store {
	return &Store{dir: dir, packSize: packSize, recent: newRecentSums(), blobs: map[Sum]location{}}
}

// Has reports whether the store had a blob when this process last looked.
func (s *Store) Has(sum Sum) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	_, found := s.blobs[sum]
	return found
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Put stores one blob.
func (s *Store) Put(data []byte) (Sum, error) { return s.putAs(SumOf(data), data) }

func (s *Store) putAs(sum Sum, data []byte) (Sum, error) {
	if s.Has(sum) {
		return sum, nil
	}
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = encodeRecord(*buffer, sum, data)
	s.mu.Lock()
	defer s.mu.Unlock()
	return sum, s.append(sum, *buffer)
}

// Get returns a blob, checked against its name.
func (s *Store) Get(sum Sum) ([]byte, error) {
	data, err := s.get(sum)
	if err != nil && s.Refresh() == nil {
		data, err = s.get(sum)
	}
	if errors.Is(err, os.ErrNotExist) {
		return nil, fault.New(fault.NotFound, "%w: it was dropped for age or space, purged, or damaged.", ErrGone)
	}
	return data, err
}

func (s *Store) get(sum Sum) ([]byte, error) {
	s.mu.RLock()
	at, found := s.blobs[sum]
	if !found {
		s.mu.RUnlock()
		return nil, os.ErrNotExist
	}
	path := s.packs[at.pack].path
	s.mu.RUnlock()
	record, err := readRecord(path, at)
	if err != nil {
		return nil, err
	}
	data, err := snappy.Decode(nil, record[headerSize:])
	if err != nil || SumOf(data) != sum {
		return nil, os.ErrNotExist
	}
	return data, nil
}

// Stored returns the bytes that a blob takes on the disk.
func (s *Store) Stored(sum Sum) int64 {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return int64(s.blobs[sum].size)
}

// Size returns the bytes of all packs, as far as this process knows them.
func (s *Store) Size() (size int64) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, p := range s.packs {
		size += p.size + p.count*tableRowSize
	}
	return size
}

// Sync makes what was put last outlive a power cut.
func (s *Store) Sync() error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.active == nil {
		return nil
	}
	return s.active.file.Sync()
}

// Close ends this process's pack. A later Put starts another.
func (s *Store) Close() {
	s.mu.Lock()
	s.leaveActive()
	s.mu.Unlock()
	s.sealing.Wait()
}
