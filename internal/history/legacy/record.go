package legacy

import (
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
	for at := int64(len(formats[0])); ; {
		_, ends, err := partEnds(journal, at)
		if err != nil {
			return starts
		}
		starts = append(starts, at)
		at += headerSize + ends[parts-1]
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
	head := &summary{Change: Change{State: State(header[0]), size: ends[parts-1]}}
	if err := json.Unmarshal(data[:ends[0]], head); err != nil || !whole {
		return &head.Change, err
	}
	head.Steps, err = decodeSteps(data[ends[0]:ends[1]])
	if err != nil {
		return nil, err
	}
	return &head.Change, head.deal(data[ends[1]:ends[2]], data[ends[2]:])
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

// decodeSteps reads three texts that end in NUL, and seven numbers, for each step.
func decodeSteps(data []byte) ([]Step, error) {
	var steps []Step
	all := string(data)
	for len(data) > 0 {
		var texts [3]string
		for i := range texts {
			texts[i], _, _ = strings.Cut(all[len(all)-len(data):], "\x00")
			data = data[min(len(texts[i])+1, len(data)):]
		}
		var n [7]int64
		for i := range n {
			var size int
			n[i], size = binary.Varint(data)
			if size <= 0 {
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
