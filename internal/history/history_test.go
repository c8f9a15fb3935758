package history

import (
	"context"
	"encoding/binary"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/history/blob"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// site is a project with a history that can be opened again.
type site struct {
	*History
	t          *testing.T
	home, root string
	settings   config.History
	progress   []string
}

func newSite(t *testing.T) *site {
	root, err := realpath.Resolve(t.TempDir())
	must(t, err)
	s := &site{t: t, home: t.TempDir(), root: root}
	s.settings = config.History{Enabled: true, KeepDays: 30, MaxFileMB: 1, MaxProjectMB: 8, MaxStoreMB: 64}
	s.reopen()
	t.Cleanup(func() { s.Close() })
	return s
}

func (s *site) reopen() {
	if s.History != nil {
		s.Close()
	}
	s.History = New(Options{
		Home:     config.Home(s.home),
		Settings: func() config.History { return s.settings },
		Log:      slog.New(slog.DiscardHandler),
		Progress: func(_ context.Context, message string) { s.progress = append(s.progress, message) },
	})
}

// write is a command that writes one file, and is known by its content.
func (s *site) write(name, content string) {
	s.t.Helper()
	cause := Cause{Author: Author{Agent: "ann", ID: "1"}, Action: ActionCommand, What: content, Project: s.root}
	span, err := s.Begin(s.t.Context(), Act{Cause: cause, Roots: []string{s.root}})
	must(s.t, err)
	must(s.t, os.WriteFile(filepath.Join(s.root, name), []byte(content), 0o644))
	span.End(s.t.Context())
}

func (s *site) wantListed(want ...string) {
	s.t.Helper()
	listed, err := s.List(s.t.Context(), Listing{Query: Query{Scope: Scope{Project: s.root}}, Count: 10})
	must(s.t, err)
	var got []string
	for _, each := range listed {
		got = append(got, each.What)
	}
	if !slices.Equal(got, want) {
		s.t.Fatalf("listed %q, want %q", got, want)
	}
}

// editJournal changes the file while the history is closed.
func (s *site) editJournal(edit func(data []byte, records []record) []byte) {
	s.Close()
	data, err := os.ReadFile(s.journal.path)
	must(s.t, err)
	must(s.t, os.WriteFile(s.journal.path, edit(data, s.journal.records), 0o600))
	s.reopen()
}

func TestOrderOutlivesAClockThatWentBack(t *testing.T) {
	s := newSite(t)
	for _, content := range []string{"1", "22", "333"} {
		s.write("a", content)
	}
	s.editJournal(func(data []byte, records []record) []byte {
		for i, at := range records {
			when := time.Now().Add(time.Duration(9-i) * time.Hour)
			binary.LittleEndian.PutUint64(data[at.offset+timeAt:], uint64(when.UnixNano()))
		}
		return data
	})
	s.write("a", "4444")
	s.wantListed("4444", "333", "22", "1")

	latest, err := s.Select(t.Context(), Query{Scope: Scope{Project: s.root}})
	must(t, err)
	all, err := s.Select(t.Context(), Query{Scope: Scope{Project: s.root}, Since: time.Now().Add(-time.Hour)})
	must(t, err)
	net, _, err := s.Net(all)
	must(t, err)
	if latest.Latest.What != "4444" || len(net) != 1 || net[0].Before.Kind != Absent || net[0].After.Size != 4 {
		t.Errorf("the latest is %q, and all of them did %+v", latest.Latest.What, net)
	}
}

func TestChangesStayForTheirDaysAndNoLonger(t *testing.T) {
	const month = 30 * 24 * time.Hour
	s := newSite(t)
	for _, content := range []string{"too old", "just young enough", "under a clock that was wrong", "new"} {
		s.write("a", content)
	}
	s.editJournal(func(data []byte, records []record) []byte {
		for i, age := range []time.Duration{month + time.Hour, month - time.Hour, 100 * month} {
			binary.LittleEndian.PutUint64(data[records[i].offset+timeAt:], uint64(time.Now().Add(-age).UnixNano()))
		}
		return data
	})
	must(t, os.WriteFile(s.Path(sweptFile), nil, 0o600))
	must(t, os.Chtimes(s.Path(sweptFile), time.Time{}, time.Now().Add(-sweepEvery)))
	s.sweepIfDue()
	s.wantListed("new", "under a clock that was wrong", "just young enough")
}

func TestAnEditsTemporaryFileIsItsOwnAndANeighbourIsNot(t *testing.T) {
	s := newSite(t)
	path := filepath.Join(s.root, "new.txt")
	cause := Cause{Author: Author{Agent: "ann", ID: "1"}, Action: ActionCommand, What: "edit", Project: s.root}
	span, err := s.Begin(t.Context(), Act{Cause: cause, Roots: []string{s.root}, Paths: []string{path}, OnlyPaths: true})
	must(t, err)
	must(t, os.WriteFile(path+".37a98199.tmp", []byte("hello"), 0o644))
	s.wantListed("edit") // which looks while that is there
	must(t, os.Rename(path+".37a98199.tmp", path))
	must(t, os.WriteFile(path+".tmpl", []byte("a person's"), 0o644))
	if changed := span.End(t.Context()).Paths; !slices.Equal(changed, []string{path}) {
		t.Errorf("it changed %q", changed)
	}
	listed, err := s.List(t.Context(), Listing{Query: Query{Scope: Scope{Project: s.root}, By: "ann"}, Count: 10})
	if err != nil || len(listed) != 1 || !slices.Equal(listed[0].Paths, []string{path}) {
		t.Errorf("listed %+v, %v", listed, err)
	}
}

func TestADamagedRecordHidesNoOthers(t *testing.T) {
	s := newSite(t)
	for _, content := range []string{"1", "2", "3", "4"} {
		s.write(content, content)
	}
	s.editJournal(func(data []byte, records []record) []byte {
		data[records[1].offset+headerSize+5] ^= 1
		return data[:len(data)-3]
	})
	s.write("5", "5")
	s.wantListed("5", "3", "1")
}

func TestALongFirstPassTellsOfItsProgress(t *testing.T) {
	s := newSite(t)
	s.write("a", "x")
	ctx, giveUp := context.WithCancel(t.Context())
	s.options.Progress = func(_ context.Context, message string) {
		s.progress = append(s.progress, message)
		giveUp()
	}
	// A tree's lock is held throughout its first pass.
	held := s.open(s.root)
	must(t, held.mu.Lock(t.Context()))
	defer held.mu.Unlock()
	_, err := s.Begin(ctx, Act{Roots: []string{s.root}})
	if err == nil || !slices.Contains(s.progress, "History is reading the project: 1 file and 0 MB so far") {
		t.Errorf("the error is %v, after %q", err, s.progress)
	}
}

func TestTheLimitsOfAFileAndAProjectFromBothSides(t *testing.T) {
	s := newSite(t)
	s.settings.MaxProjectMB = 2
	s.write("at the limit", string(make([]byte, 1<<20)))
	s.write("past the limit", string(make([]byte, 1<<20+1)))
	s.write("the last that fits", string(make([]byte, 1<<20)))
	s.write("too much", "x")
	got, err := s.Unheld(t.Context(), nil, s.root, 10)
	must(t, err)
	want := []Unheld{{filepath.Join(s.root, "past the limit"), TooLarge}, {filepath.Join(s.root, "too much"), ProjectFull}}
	if !slices.Equal(got, want) {
		t.Errorf("history lacks %v", got)
	}
}

func TestAFolderPastTheLimitOfPathsIsKnownToBeLeftOut(t *testing.T) {
	s := newSite(t)
	must(t, os.Mkdir(filepath.Join(s.root, "within"), 0o755))
	_, err := s.Unheld(t.Context(), []string{s.root}, s.root, 10)
	must(t, err)
	s.open(s.root).count.items.Add(maxItems)
	must(t, os.Mkdir(filepath.Join(s.root, "past"), 0o755))
	got, err := s.Unheld(t.Context(), nil, s.root, 10)
	must(t, err)
	if !slices.Equal(got, []Unheld{{filepath.Join(s.root, "past"), TooManyPaths}}) {
		t.Errorf("history lacks %v", got)
	}
}

var sampleState = State{Kind: File, Mode: 0o644, Version: 7, Content: blob.Content{Sum: blob.SumOf(nil), Size: 3}}

func FuzzChange(f *testing.F) {
	sample := &Change{Cause: Cause{Action: "write"}, scope: "/a", Entries: []Entry{
		{Path: "/a/b", After: sampleState},
		{Path: "/a/b\xff", Before: sampleState, Skip: 9},
	}}
	data, err := appendChange(nil, sample)
	must(f, err)
	f.Add(data)
	decode := func(data []byte) (*Change, bool) {
		c, r := &Change{}, reader{data: data}
		return c, r.summary(c) == nil && r.entries(c) == nil
	}
	if read, _ := decode(data); !reflect.DeepEqual(read, sample) {
		f.Fatalf("the sample came back as %+v", read)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		c, ok := decode(data)
		if !ok {
			return
		}
		again, err := appendChange(nil, c)
		must(t, err)
		if read, ok := decode(again); !ok || !slices.Equal(read.Entries, c.Entries) {
			t.Fatalf("%+v came back as %+v", c, read)
		}
	})
}

func FuzzIndex(f *testing.F) {
	inner := &folder{ignored: true, items: []item{{name: "b", state: sampleState, changed: 5}}}
	f.Add(appendFolder(nil, &folder{items: []item{{name: "a", state: State{Kind: Folder}, inside: inner}}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		first := reader{data: data}
		top := first.folder(0)
		if first.err() != nil {
			return
		}
		second := reader{data: appendFolder(nil, top)}
		if again := second.folder(0); second.err() != nil || !reflect.DeepEqual(again, top) {
			t.Fatalf("%+v came back as %+v", top, again)
		}
	})
}

func TestAScanSeesChangesBelowFoldersThatAreStill(t *testing.T) {
	s := newSite(t)
	deep := filepath.Join(s.root, "a", "b", "c")
	must(t, os.MkdirAll(deep, 0o755))
	s.write("a/b/c/edited", "old")
	// Only times that are no longer fresh are trusted.
	for info, _ := lstat(filepath.Join(deep, "edited")); isFresh(factsOf(info).changed); {
		time.Sleep(5 * time.Millisecond)
	}
	for _, name := range []string{"edited", "new"} {
		span, err := s.Begin(t.Context(), Act{Roots: []string{s.root}})
		must(t, err)
		path := filepath.Join(deep, name)
		must(t, os.WriteFile(path, []byte("new"), 0o644))
		if changed := span.End(t.Context()).Paths; !slices.Equal(changed, []string{path}) {
			t.Errorf("writing %s changed %q", name, changed)
		}
	}
}
