package gitdir

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io/fs"
	"path/filepath"
	"time"
)

var errUnreadable = errors.New("not in a format that Deskrig reads")

// Tracked is a file in the index.
type Tracked struct {
	// Path is relative to the checkout's top, with slashes.
	Path string

	// Object is the id of its staged content.
	Object string

	// Size (its low 32 bits) and Modified are those of the file when git last
	// found it to have that content.
	Size     uint32
	Modified time.Time
}

// Matches reports whether a file looks as git last saw it.
func (t Tracked) Matches(info fs.FileInfo) bool {
	return uint32(info.Size()) == t.Size && info.ModTime().Equal(t.Modified)
}

// IndexPath is where the index is, for a caller that watches it for changes.
func (r Repository) IndexPath() string { return filepath.Join(r.Dir, "index") }

// Index returns the tracked files in the order of their paths. Of a split index
// it has only the recent part.
func (r Repository) Index() ([]Tracked, error) {
	data, err := read(r.IndexPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return parseIndex(data, r.idSize())
}

// The places in an entry; see gitformat-index(5).
const (
	modifiedAt = 8
	sizeAt     = 36
	objectAt   = 40

	hasMoreFlags = 0x4000
)

func parseIndex(data []byte, idSize int) ([]Tracked, error) {
	const headerSize = 12
	if len(data) < headerSize || string(data[:4]) != "DIRC" {
		return nil, errUnreadable
	}
	version := binary.BigEndian.Uint32(data[4:])
	count := binary.BigEndian.Uint32(data[8:])
	if version < 2 || version > 4 {
		return nil, errUnreadable
	}
	var files []Tracked
	previous := ""
	rest := data[headerSize:]
	for range count {
		file, size, ok := parseEntry(rest, idSize, version, previous)
		if !ok {
			return nil, errUnreadable
		}
		files = append(files, file)
		previous = file.Path
		rest = rest[size:]
	}
	return files, nil
}

func parseEntry(data []byte, idSize int, version uint32, previous string) (file Tracked, size int, ok bool) {
	const longestPath = 32 << 10
	flagsAt := objectAt + idSize
	nameAt := flagsAt + 2
	if len(data) < nameAt+2 {
		return file, 0, false
	}
	if binary.BigEndian.Uint16(data[flagsAt:])&hasMoreFlags != 0 {
		nameAt += 2
	}
	// Version 4 gives only how a path differs from the one before.
	if version == 4 {
		dropped, length := offsetNumber(data[nameAt:])
		if length == 0 || dropped > len(previous) {
			return file, 0, false
		}
		file.Path = previous[:len(previous)-dropped]
		nameAt += length
	}
	name, _, ended := bytes.Cut(data[nameAt:], []byte{0})
	size = nameAt + len(name) + 1
	if version < 4 {
		size = (size + 7) / 8 * 8
	}
	file.Path += string(name)
	file.Object = hex.EncodeToString(data[objectAt:flagsAt])
	file.Size = binary.BigEndian.Uint32(data[sizeAt:])
	file.Modified = time.Unix(int64(binary.BigEndian.Uint32(data[modifiedAt:])), int64(binary.BigEndian.Uint32(data[modifiedAt+4:])))
	return file, size, ended && size <= len(data) && len(file.Path) <= longestPath
}

// offsetNumber reads the variable-length number of gitformat-pack(5). The length
// of a wrong one is 0.
func offsetNumber(data []byte) (value, length int) {
	for i, b := range data[:min(len(data), 3)] {
		value = value<<7 | int(b&0x7f)
		if b&0x80 == 0 {
			return value, i + 1
		}
		value++
	}
	return 0, 0
}
