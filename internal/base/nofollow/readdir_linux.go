package nofollow

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"io/fs"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// The layout of struct linux_dirent64.
const nextAt, lengthAt, typeAt, nameAt = 8, 16, 18, 19

// A stretch is a folder being read from some position on.
type stretch struct {
	packed
	fd int

	// next is the position of the entry to come.
	next  int64
	ended bool
}

func readDir(path string) (packed, error) {
	fd, err := open(path, unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return packed{}, err
	}
	defer unix.Close(fd)
	first := &stretch{fd: fd}
	if err = first.readBatch(); err == nil {
		err = first.readRest()
	}
	if err != nil {
		return packed{}, &fs.PathError{Op: "list", Path: path, Err: err}
	}
	return first.packed, nil
}

// readRest shares a large ext4 folder between processors. There a position is
// the hash of a name, so any number is a place to start, and how far the first
// batch got tells how many will follow. Stretches may overlap.
func (s *stretch) readRest() error {
	const batchesEach, mostStretches = 4, 4
	var disk unix.Statfs_t
	batches := math.MaxInt64 / max(s.next, 1)
	shares := min(batches/batchesEach, int64(runtime.GOMAXPROCS(0)), mostStretches)
	if hashed := s.next > 1<<40; !hashed || shares < 2 || unix.Fstatfs(s.fd, &disk) != nil || disk.Type != unix.EXT4_SUPER_MAGIC {
		return s.readUntil(math.MaxInt64)
	}
	room, width := len(s.data)*int(min(batches, 1024)+batchesEach), (math.MaxInt64-s.next)/shares
	others, errs := make([]stretch, shares-1), make([]error, shares)
	// The caller takes those that no other thread has got to, as on a busy machine.
	var taken atomic.Int64
	var unread sync.WaitGroup
	from := s.next
	readOthers := func() {
		for i := taken.Add(1); i < shares; i = taken.Add(1) {
			end := int64(math.MaxInt64)
			if i < shares-1 {
				end = from + width*(i+1)
			}
			others[i-1].data = make([]byte, 0, room/int(shares))
			errs[i] = others[i-1].readApart(s.fd, from+width*i, end)
			unread.Done()
		}
	}
	unread.Add(len(others))
	for range others {
		go readOthers()
	}
	s.data = slices.Grow(s.data, room)
	errs[0] = s.readUntil(from + width)
	readOthers()
	unread.Wait()
	for _, other := range others {
		s.data, s.count = append(s.data, other.data...), s.count+other.count
	}
	return cmp.Or(errs...)
}

func (s *stretch) readApart(folder int, start, end int64) (err error) {
	if s.fd, err = retry(func() (int, error) { return unix.Openat(folder, ".", unix.O_RDONLY|unix.O_CLOEXEC, 0) }); err != nil {
		return err
	}
	defer unix.Close(s.fd)
	if _, err := unix.Seek(s.fd, start, io.SeekStart); err != nil {
		return err
	}
	return s.readUntil(end)
}

func (s *stretch) readUntil(end int64) (err error) {
	for err == nil && !s.ended && s.next <= end {
		err = s.readBatch()
	}
	return err
}

func (s *stretch) readBatch() error {
	var buffer [8 << 10]byte
	n, err := retry(func() (int, error) { return unix.Getdents(s.fd, buffer[:]) })
	if s.ended = n <= 0; s.ended {
		return err
	}
	s.data = slices.Grow(s.data, n/2)
	for batch := buffer[:n]; len(batch) > 0; batch = batch[binary.NativeEndian.Uint16(batch[lengthAt:]):] {
		name := batch[nameAt : nameAt+bytes.IndexByte(batch[nameAt:], 0)]
		if s.next = int64(binary.NativeEndian.Uint64(batch[nextAt:])); string(name) != "." && string(name) != ".." {
			s.add(name, s.typeOf(name, batch[typeAt]))
		}
	}
	return nil
}

func (s *stretch) typeOf(name []byte, kind byte) fs.FileMode {
	// Some file systems do not say.
	if kind == unix.DT_UNKNOWN {
		var stat unix.Stat_t
		if unix.Fstatat(s.fd, string(name), &stat, unix.AT_SYMLINK_NOFOLLOW) == nil {
			kind = byte(stat.Mode >> 12)
		}
	}
	switch kind {
	case unix.DT_REG:
		return 0
	case unix.DT_DIR:
		return fs.ModeDir
	case unix.DT_LNK:
		return fs.ModeSymlink
	case unix.DT_FIFO:
		return fs.ModeNamedPipe
	case unix.DT_SOCK:
		return fs.ModeSocket
	case unix.DT_BLK, unix.DT_CHR:
		return fs.ModeDevice
	}
	return fs.ModeIrregular
}
