package history

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"strings"

	"encoding/json"
)

// A record is a header and then four parts: a summary in JSON, the steps, their
// old contents and their new. The header is the state, which is the only byte
// ever rewritten, the CRC-32 of the parts, and the length of each.
const (
	parts      = 4
	headerSize = 1 + 4 + parts*4
)

var errDamaged = errors.New("the record is damaged")

type summary struct {
	Change

	// Split has the old and new content's size for each Rewrote step but the
	// last, which takes the rest. Version 1 has one such step at most.
	Split [][2]int `json:"split,omitempty"`
}

// encode returns the pieces of a record, and its size. Large content is not copied.
func encode(c *Change) (pieces [][]byte, size int64, err error) {
	var contents [parts][][]byte
	head := summary{Change: *c}
	for _, s := range c.Steps {
		if s.Kind == Rewrote {
			contents[2], contents[3] = append(contents[2], s.Old), append(contents[3], s.New)
			head.Split = append(head.Split, [2]int{len(s.Old), len(s.New)})
		}
	}
	head.Split = head.Split[:max(0, len(head.Split)-1)]
	text, err := json.Marshal(&head)
	contents[0], contents[1] = [][]byte{text}, [][]byte{encodeSteps(c.Steps)}

	header := make([]byte, headerSize)
	header[0], pieces, size = byte(c.State), [][]byte{header}, headerSize
	var sum uint32
	for i, part := range contents {
		start := size
		for _, piece := range part {
			sum, size = crc32.Update(sum, crc32.IEEETable, piece), size+int64(len(piece))
		}
		binary.LittleEndian.PutUint32(header[5+4*i:], uint32(size-start))
		pieces = append(pieces, part...)
	}
	binary.LittleEndian.PutUint32(header[1:], sum)
	if size < 64<<10 {
		pieces = [][]byte{bytes.Join(pieces, nil)}
	}
	return pieces, size, err
}

// partEnds returns where each part of the record at an offset ends, counted
// from the end of its header.
func partEnds(journal *io.SectionReader, at int64) (header [headerSize]byte, ends [parts]int64, err error) {
	if _, err := journal.ReadAt(header[:], at); err != nil {
		return header, ends, err
	}
	var size int64
	for i := range ends {
		size += int64(binary.LittleEndian.Uint32(header[5+4*i:]))
		ends[i] = size
	}
	if at+headerSize+size > journal.Size() {
		err = errDamaged
	}
	return header, ends, err
}

// recordStarts goes as far as a journal can be read: a crash may have cut it.
func recordStarts(journal *io.SectionReader) (starts []int64) {
	for at := int64(len(format)); ; {
		_, ends, err := partEnds(journal, at)
		if err != nil {
			return starts
		}
		starts, at = append(starts, at), at+headerSize+ends[parts-1]
	}
}

// decode reads the record at an offset, or only its summary.
func decode(journal *io.SectionReader, at int64, whole bool) (*Change, error) {
	header, ends, err := partEnds(journal, at)
	if err != nil {
		return nil, err
	}
	size := ends[parts-1]
	if !whole {
		size = ends[0]
	}
	data := make([]byte, size)
	if _, err := journal.ReadAt(data, at+headerSize); err != nil {
		return nil, err
	}
	if whole && crc32.ChecksumIEEE(data) != binary.LittleEndian.Uint32(header[1:]) {
		return nil, errDamaged
	}
	head := &summary{Change: Change{State: State(header[0])}}
	err = json.Unmarshal(data[:ends[0]], head)
	if whole && err == nil {
		if head.Steps, err = decodeSteps(data[ends[0]:ends[1]]); err == nil {
			err = head.deal(data[ends[1]:ends[2]], data[ends[2]:])
		}
	}
	return &head.Change, err
}

// deal gives each Rewrote step its share of the contents.
func (h *summary) deal(old, fresh []byte) error {
	split := h.Split
	for i := range h.Steps {
		if s := &h.Steps[i]; s.Kind == Rewrote {
			sizes := [2]int{len(old), len(fresh)}
			if len(split) > 0 {
				sizes, split = split[0], split[1:]
			}
			if uint(sizes[0]) > uint(len(old)) || uint(sizes[1]) > uint(len(fresh)) {
				return errDamaged
			}
			s.Old, old = old[:sizes[0]], old[sizes[0]:]
			s.New, fresh = fresh[:sizes[1]], fresh[sizes[1]:]
		}
	}
	return nil
}

// Steps are not JSON, which would mangle a file name that is not UTF-8.
func encodeSteps(steps []Step) []byte {
	size := 0
	for _, s := range steps {
		size += len(s.Kind) + len(s.Path) + len(s.From) + 16
	}
	data := make([]byte, 0, size)
	for _, s := range steps {
		for _, text := range [...]string{string(s.Kind), s.Path, s.From} {
			data = append(append(data, text...), 0)
		}
		for _, n := range [...]int64{s.At, s.Length, int64(s.Sum), s.SumFrom, int64(s.Mode), int64(s.UID), int64(s.GID)} {
			data = binary.AppendVarint(data, n)
		}
	}
	return data
}

func decodeSteps(data []byte) ([]Step, error) {
	// A removed file's step has ten NULs, and those are the ones that come in bulk.
	steps, all := make([]Step, 0, bytes.Count(data, []byte{0})/9+1), string(data)
	for len(data) > 0 {
		var texts [3]string
		for i := range texts {
			texts[i], _, _ = strings.Cut(all[len(all)-len(data):], "\x00")
			data = data[min(len(texts[i])+1, len(data)):]
		}
		var n [7]int64
		for i := range n {
			var size int
			if n[i], size = binary.Varint(data); size <= 0 {
				return nil, errDamaged
			}
			data = data[size:]
		}
		steps = append(steps, Step{
			Kind: Kind(texts[0]), Path: texts[1], From: texts[2],
			At: n[0], Length: n[1], Sum: uint64(n[2]), SumFrom: n[3], Mode: fs.FileMode(n[4]), UID: int(n[5]), GID: int(n[6]),
		})
	}
	return steps, nil
}
