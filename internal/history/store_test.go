package history

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
)

func newStore(t *testing.T, dir string, limits Limits) *Store {
	s := New(dir, limits)
	t.Cleanup(s.Close)
	return s
}

func begin(t *testing.T, s *Store, c Change) *Change {
	t.Helper()
	if err := s.Begin(&c, false); err != nil {
		t.Fatal(err)
	}
	return &c
}

func rewrote(old []byte) Change { return Change{Steps: []Step{{Kind: Rewrote, Old: old}}} }

func everything(*Change) bool { return true }

func TestProcessesShareAStore(t *testing.T) {
	dir := t.TempDir()
	a, b := newStore(t, dir, DefaultLimits()), newStore(t, dir, DefaultLimits())
	steps := []Step{{Kind: Moved, Path: "/caf\xe9", From: "/a\nb", Sum: 1 << 63, UID: -1},
		{Kind: Rewrote, Old: bytes.Repeat([]byte{0xFF}, 100_000), New: []byte("new")}, {Kind: Rewrote, Old: []byte("older"), New: []byte("newer")}}
	first := begin(t, a, Change{Steps: steps})
	second, third := begin(t, b, Change{}), begin(t, a, Change{})
	if err := b.Mark(first, Undone); err != nil {
		t.Fatal(err)
	}
	if got, err := b.Get(first.ID); err != nil || !reflect.DeepEqual(got, first) {
		t.Errorf("got %.200v, %v", got, err)
	}
	recent, _ := b.Recent(2, everything)
	if len(recent) != 2 || recent[0].ID != third.ID || recent[1].ID != second.ID {
		t.Errorf("the latest are %v", recent)
	}
}

func TestACutOrDamagedRecordIsNeverUsed(t *testing.T) {
	dir := t.TempDir()
	s := newStore(t, dir, DefaultLimits())
	good, damaged, cut := begin(t, s, Change{}), begin(t, s, rewrote([]byte("precious"))), begin(t, s, rewrote([]byte("last")))
	s.Close()
	path := filepath.Join(dir, journals(dir)[0].Name())
	data, _ := os.ReadFile(path)
	data = bytes.Replace(data[:len(data)-1], []byte("precious"), []byte("previous"), 1)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, id := range []string{damaged.ID, cut.ID, good.ID + "0", "undo_../x_f", ""} {
		if _, err := s.Get(id); !fault.Is(err, fault.NotFound) {
			t.Errorf("%q gave %v", id, err)
		}
	}
	if _, err := s.Get(good.ID); err != nil {
		t.Error(err)
	}

	if err := os.WriteFile(path, bytes.Replace(data, []byte("undo 2"), []byte("undo 3"), 1), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Get(good.ID); err == nil || !strings.Contains(err.Error(), "format") {
		t.Errorf("a newer format gave %v", err)
	}
}

func TestTheOldestGoFirstUnderTheCap(t *testing.T) {
	dir := t.TempDir()
	s := newStore(t, dir, Limits{Age: time.Hour, Total: 100_000, Change: 20_000})
	var all []*Change
	for i := range 40 {
		all = append(all, begin(t, s, rewrote(make([]byte, 10_000))))
		// File times are too coarse to order these, so they are set.
		then := time.Now().Add(time.Duration(i-60) * time.Second)
		_ = os.Chtimes(s.current.file.Name(), then, then)
	}
	var size int64
	for _, journal := range journals(dir) {
		size += journal.Size()
	}
	_, oldest := s.Get(all[0].ID)
	if _, recent := s.Get(all[34].ID); size > 100_000 || oldest == nil || recent != nil {
		t.Errorf("%d bytes kept; the oldest gives %v, a recent one %v", size, oldest, recent)
	}
}

func TestWhatWasSetAsideExpires(t *testing.T) {
	s := newStore(t, t.TempDir(), DefaultLimits())
	shelves := map[int]string{}
	for _, days := range []int{31, 29} {
		shelves[days], _ = s.Shelf(begin(t, s, Change{Aside: 1}))
		then := time.Now().AddDate(0, 0, -days)
		if os.MkdirAll(shelves[days], 0o700) != nil || os.Chtimes(s.current.file.Name(), then, then) != nil {
			t.Fatal("cannot age the segment")
		}
		s.Close()
	}
	begin(t, s, Change{})
	for days, shelf := range shelves {
		if _, err := os.Stat(shelf); (err == nil) != (days < 30) {
			t.Errorf("after %d days: %v", days, err)
		}
	}
}

func FuzzRecord(f *testing.F) {
	pieces, _, _ := encode(&Change{Steps: []Step{{Kind: Rewrote, Path: "/a", Old: []byte("old")}, {Kind: Rewrote}}})
	f.Add(pieces[0])
	f.Fuzz(func(t *testing.T, data []byte) {
		if c, err := decode(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), 0, true); err == nil && len(c.Steps) > len(data) {
			t.Fatal("a record holds more than the journal")
		}
		if steps, err := decodeSteps(data); err == nil {
			if again, _ := decodeSteps(encodeSteps(steps)); !reflect.DeepEqual(steps, again) {
				t.Fatal("the steps changed on their way through")
			}
		}
	})
}
