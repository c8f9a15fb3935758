package history

import (
	"encoding/binary"
	"errors"
	"io/fs"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/deskrig/deskrig/internal/history/blob"
)

// Paths and states are not JSON, which would mangle a name that is not UTF-8.

var errDamaged = errors.New("the record is damaged")

func appendText(to []byte, text string) []byte {
	return append(binary.AppendUvarint(to, uint64(len(text))), text...)
}

func appendState(to []byte, s State) []byte {
	to = append(to, byte(s.Kind))
	if s.Kind == Absent {
		return to
	}
	to = append(to, byte(s.Gap))
	for _, number := range [...]uint64{uint64(s.Mode), uint64(s.UID), uint64(s.GID), uint64(s.Size), s.Version} {
		to = binary.AppendUvarint(to, number)
	}
	if s.Held() {
		to = append(to, s.Sum[:]...)
	}
	return to
}

// reader takes values off the front of data. After a mistake, all are zero.
type reader struct {
	data    []byte
	damaged bool
}

func (r *reader) fail() {
	r.data = nil
	r.damaged = true
}

func (r *reader) err() error {
	if r.damaged {
		return errDamaged
	}
	return nil
}

func (r *reader) number() uint64 {
	value, size := binary.Uvarint(r.data)
	if size <= 0 {
		r.fail()
		return 0
	}
	r.data = r.data[size:]
	return value
}

// upTo reads a number that is no larger than most.
func (r *reader) upTo(most int) int {
	value := r.number()
	if value > uint64(most) {
		r.fail()
		return 0
	}
	return int(value)
}

func (r *reader) take(size int) []byte {
	if size > len(r.data) {
		r.fail()
		return make([]byte, size)
	}
	taken := r.data[:size]
	r.data = r.data[size:]
	return taken
}

func (r *reader) text() []byte { return r.take(r.upTo(len(r.data))) }

func (r *reader) state() (s State) {
	s.Kind = Kind(r.upTo(int(Folder)))
	if s.Kind == Absent {
		return s
	}
	s.Gap = Gap(r.upTo(int(NoProject)))
	s.Mode = fs.FileMode(r.number())
	s.UID = uint32(r.number())
	s.GID = uint32(r.number())
	s.Size = int64(r.number())
	s.Version = r.number()
	if s.Held() {
		s.Sum = blob.Sum(r.take(len(s.Sum)))
	}
	return s
}

// appendChange writes the scope, the JSON of the rest, and then the entries. Each
// path is how much it shares with the one before, and what follows.
func appendChange(to []byte, c *Change) ([]byte, error) {
	summary, err := json.Marshal(c, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, err
	}
	previous := c.scope
	to = appendText(to, c.scope)
	to = appendText(to, string(summary))
	to = binary.AppendUvarint(to, uint64(len(c.Entries)))
	for i := range c.Entries {
		e := &c.Entries[i]
		shared := sharedPrefix(previous, e.Path)
		to = binary.AppendUvarint(to, uint64(shared))
		to = appendText(to, e.Path[shared:])
		to = binary.AppendUvarint(to, uint64(e.Skip))
		to = appendState(to, e.Before)
		to = appendState(to, e.After)
		previous = e.Path
	}
	return to, nil
}

func sharedPrefix(a, b string) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}

// summary reads all of a change but its entries.
func (r *reader) summary(c *Change) error {
	c.scope = string(r.text())
	if json.Unmarshal(r.text(), c) != nil {
		r.fail()
	}
	return r.err()
}

func (r *reader) entries(c *Change) error {
	const leastEntry = 5
	c.Entries = make([]Entry, r.upTo(len(r.data)/leastEntry))
	previous := c.scope
	for i := range c.Entries {
		e := &c.Entries[i]
		shared := previous[:r.upTo(len(previous))]
		e.Path = shared + string(r.text())
		e.Skip = int64(r.number())
		e.Before = r.state()
		e.After = r.state()
		previous = e.Path
	}
	return r.err()
}
