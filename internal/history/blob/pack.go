package blob

import (
	"bufio"
	"crypto/rand"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/snappy"

	"github.com/deskrig/deskrig/internal/base/store"
)

// A pack is a row of records: a Sum, the record's size, and a Snappy block. A full
// pack has a table beside it, with the first two of each record, so that opening
// the store reads no content.
const (
	packSuffix  = ".pack"
	tableSuffix = ".table"

	headerSize   = 16 + 4
	tableRowSize = headerSize

	// maxRecord is above the largest that a chunk, or a file's list of them, makes.
	maxRecord = 2 * ChunkSize
)

type pack struct {
	path   string
	number uint32

	// size and count are of the records that have been read or written.
	size, count int64

	// file and table are set while this process appends to it.
	file  *os.File
	table []byte
}

func tablePath(packPath string) string { return strings.TrimSuffix(packPath, packSuffix) + tableSuffix }

func encodeRecord(buffer []byte, sum Sum, data []byte) []byte {
	most := headerSize + snappy.MaxEncodedLen(len(data))
	record := slices.Grow(buffer[:0], most)[:most]
	size := headerSize + len(snappy.Encode(record[headerSize:], data))
	copy(record, sum[:])
	binary.LittleEndian.PutUint32(record[len(sum):], uint32(size))
	return record[:size]
}

func readRecord(path string, at location) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	record := make([]byte, at.size)
	if n, _ := file.ReadAt(record, int64(at.offset)); n < len(record) {
		return nil, os.ErrNotExist
	}
	return record, nil
}

// append needs s.mu, as do all the methods below.
func (s *Store) append(sum Sum, record []byte) error {
	if s.active != nil && s.active.size >= s.packSize {
		s.seal()
	}
	if s.active == nil {
		if err := s.startPack(); err != nil {
			return err
		}
	}
	p := s.active
	if _, err := p.file.WriteAt(record, p.size); err != nil {
		_ = p.file.Truncate(p.size) // the next record overwrites what stays
		return err
	}
	p.table = append(p.table, record[:headerSize]...)
	s.note(p, sum, int64(len(record)))
	return nil
}

func (s *Store) note(p *pack, sum Sum, size int64) {
	s.blobs[sum] = location{pack: p.number, offset: uint32(p.size), size: uint32(size)}
	p.size += size
	p.count++
}

func (s *Store) startPack() error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	// What other processes have added counts towards the size.
	if err := s.refresh(); err != nil {
		return err
	}
	path := filepath.Join(s.dir, strings.ToLower(rand.Text()[:12])+packSuffix)
	file, err := store.OpenShared(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return err
	}
	s.active = s.addPack(path)
	s.active.file = file
	return nil
}

func (s *Store) addPack(path string) *pack {
	p := &pack{path: path, number: uint32(len(s.packs))}
	s.packs = append(s.packs, p)
	return p
}

// seal writes the table once the records are on the disk. Without one, the pack is only slower to open.
func (s *Store) seal() {
	p := *s.active
	s.active.file, s.active.table = nil, nil
	s.active = nil
	s.sealing.Go(func() {
		defer p.file.Close()
		if p.file.Sync() == nil {
			_ = store.Replace(tablePath(p.path), p.table)
		}
	})
}

func (s *Store) leaveActive() {
	if s.active != nil {
		s.active.file.Close()
		s.active.file, s.active.table = nil, nil
		s.active = nil
	}
}

// Refresh learns of the blobs that other processes have added.
func (s *Store) Refresh() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refresh()
}

// Reload forgets what it knew first, for when packs may have been removed.
func (s *Store) Reload() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.reload()
}

func (s *Store) reload() error {
	s.leaveActive()
	s.blobs = map[Sum]location{}
	s.packs = nil
	return s.refresh()
}

func (s *Store) refresh() error {
	entries, err := os.ReadDir(s.dir)
	if err != nil && !os.IsNotExist(err) {
		return err
	}
	known := map[string]*pack{}
	for _, p := range s.packs {
		known[p.path] = p
	}
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || !strings.HasSuffix(entry.Name(), packSuffix) {
			continue
		}
		path := filepath.Join(s.dir, entry.Name())
		p := known[path]
		if p == nil {
			p = s.addPack(path)
			s.readTable(p)
		}
		if p.size < info.Size() {
			s.readHeaders(p, info.Size())
		}
	}
	return nil
}

func parseHeader(header []byte) (sum Sum, size int64, ok bool) {
	size = int64(binary.LittleEndian.Uint32(header[len(sum):]))
	return Sum(header), size, size > headerSize && size <= maxRecord
}

func (s *Store) readTable(p *pack) {
	table, _ := os.ReadFile(tablePath(p.path))
	for ; len(table) >= tableRowSize; table = table[tableRowSize:] {
		sum, size, ok := parseHeader(table)
		if !ok {
			return
		}
		s.note(p, sum, size)
	}
}

// readHeaders goes as far as the records are whole: a crash may have cut the last.
func (s *Store) readHeaders(p *pack, end int64) {
	file, err := os.Open(p.path)
	if err != nil {
		return
	}
	defer file.Close()
	records := bufio.NewReaderSize(io.NewSectionReader(file, p.size, end-p.size), 64<<10)
	for {
		header, err := records.Peek(headerSize)
		if err != nil {
			return
		}
		sum, size, ok := parseHeader(header)
		if _, err := records.Discard(int(size)); !ok || err != nil {
			return
		}
		s.note(p, sum, size)
	}
}
