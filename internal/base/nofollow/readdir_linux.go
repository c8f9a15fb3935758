package nofollow

import (
	"bytes"
	"encoding/binary"
	"io/fs"
	"math"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// -- lengthAt parseDirents
// readDir does what os.File.ReadDir does, without its two allocations for each
// entry. That saves an eighth of the time that dir_list takes for 5,000 files.
func readDir(path string) ([]Entry, error) {
	fd, err := open(path, unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	r := dirReader{fd: fd}
	if err := r.readAll(); err != nil {
		return nil, &fs.PathError{Op: "list", Path: path, Err: err}
	}
	return slices.Concat(r.batches...), nil
}

// dirReader reads an open folder, a batch of entries at a time.
type dirReader struct {
	fd      int
	batches [][]Entry

	// position is that of the next entry.
	position int64
	ended    bool
}

func (r *dirReader) readAll() error {
	if err := r.readBatch(); err != nil {
		return err
	}
	if count := r.rangeCount(); count > 1 {
		return r.readRanges(count)
	}
	return r.readUntil(math.MaxInt64)
}

func (r *dirReader) readUntil(position int64) (err error) {
	for err == nil && !r.ended && r.position <= position {
		err = r.readBatch()
	}
	return err
}

// readBatch adds entries whose names are parts of one string.
func (r *dirReader) readBatch() error {
	// The offsets in struct linux_dirent64, and a usual size; see getdents(2).
	const nextAt, lengthAt, typeAt, nameAt, usualLength = 8, 16, 18, 19, 32
	var buffer [8 << 10]byte
	n, err := retry(func() (int, error) { return unix.Getdents(r.fd, buffer[:]) })
	if n <= 0 {
		r.ended = true
		return err
	}
	entries := make([]Entry, 0, n/usualLength)
	var names strings.Builder
	names.Grow(n / 2)
	for rest := buffer[:n]; len(rest) > 0; {
		record := rest[:binary.NativeEndian.Uint16(rest[lengthAt:])]
		rest = rest[len(record):]
		r.position = int64(binary.NativeEndian.Uint64(record[nextAt:]))

		start := names.Len()
		names.Write(record[nameAt : nameAt+bytes.IndexByte(record[nameAt:], 0)])
		name := names.String()[start:]
		if name != "." && name != ".." {
			entries = append(entries, Entry{Name: name, Type: entryType(r.fd, name, record[typeAt])})
		}
	}
	r.batches = append(r.batches, entries)
	return nil
}

func entryType(folder int, name string, kind byte) fs.FileMode {
	// Some file systems do not say.
	if kind == unix.DT_UNKNOWN {
		var stat unix.Stat_t
		if unix.Fstatat(folder, name, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil {
			kind = byte(stat.Mode >> 12) // as C's IFTODT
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
