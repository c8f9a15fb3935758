package files

import (
	"context"
	"flag"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/deskrig/deskrig/internal/base/charset"
	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/history"
)

// The seed is fixed, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func wantCode(t failer, err error, code fault.Code) {
	t.Helper()
	if !fault.Is(err, code) {
		t.Fatalf("got %v, want %s", err, code)
	}
}

// desk is an editor and a folder to work in.
type desk struct {
	*Editor
	t        *testing.T
	dir      string
	home     config.Home
	settings config.History
}

func newDesk(t *testing.T) *desk {
	dir, err := realpath.Resolve(t.TempDir())
	must(t, err)
	d := &desk{t: t, dir: dir, settings: config.DefaultHistory()}
	d.openAt(t.TempDir())
	return d
}

// openAt starts Deskrig anew, with its state in a folder.
func (d *desk) openAt(home string) {
	d.stop()
	d.home = config.Home(home)
	d.Editor = NewEditor(history.New(history.Options{
		Home: d.home, Settings: func() config.History { return d.settings },
		Log: slog.New(slog.DiscardHandler), Progress: func(context.Context, string) {},
	}))
	d.t.Cleanup(d.stop)
}

func (d *desk) stop() {
	if d.Editor != nil {
		d.Close()
		d.history.Close()
	}
}

func (d *desk) path(name string) string { return filepath.Join(d.dir, name) }

func (d *desk) put(name, content string) string {
	must(d.t, os.MkdirAll(filepath.Dir(d.path(name)), 0o755))
	must(d.t, os.WriteFile(d.path(name), []byte(content), 0o644))
	return d.path(name)
}

func (d *desk) get(name string) string {
	data, err := os.ReadFile(d.path(name))
	must(d.t, err)
	return string(data)
}

func (d *desk) undo(id string) error {
	_, err := d.undoWith(history.Query{ID: id}, false)
	return err
}

func (d *desk) undoWith(query history.Query, force bool) (Made, error) {
	selection, err := d.history.Select(context.Background(), query)
	if err != nil {
		return Made{}, err
	}
	_, made, err := d.Undo(context.Background(), Undo{Selection: selection, By: query.Asker, Force: force})
	return made, err
}

func (d *desk) delete(plan *Plan) *Deleted {
	done, err := d.Delete(d.t.Context(), plan, history.Cause{}, nil)
	must(d.t, err)
	return done
}

func (d *desk) plan(name, glob string) (*Plan, error) {
	return d.PlanDelete(d.t.Context(), Selection{Root: d.path(name), Glob: glob, Guarded: func(string) bool { return false }})
}

// snapshot maps each path to its mode and content.
func (d *desk) snapshot() map[string]string {
	all := map[string]string{}
	must(d.t, filepath.Walk(d.dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		content, err := os.Readlink(path)
		if err != nil {
			data, _ := os.ReadFile(path)
			content = string(data)
		}
		all[path[len(d.dir):]] = info.Mode().String() + content
		return nil
	}))
	return all
}

func (d *desk) want(t failer, want map[string]string) {
	t.Helper()
	if got := d.snapshot(); !maps.Equal(got, want) {
		t.Fatalf("the folder holds\n%.80q\nwant\n%.80q", got, want)
	}
}

func joined(least, most int, parts ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(parts), least, most), func(s []string) string { return strings.Join(s, "") })
}

func encode(t failer, encoding, text string) string {
	c, err := charset.Lookup(encoding)
	must(t, err)
	data, err := c.Encode(text)
	must(t, err)
	return string(data)
}

// encodings has characters for each, among them some whose bytes look like a
// line end or a backslash.
var encodings = map[string][]string{
	"utf-8": {"é", "好", "🙂"}, "utf-16le": {"\u0a0a", "\u0100", "🙂"}, "utf-16be": {"\u0a0d", "\u0100", "🙂"},
	"utf-32le": {"\u0a00", "🙂"}, "gbk": {"好", "丂"}, "shift_jis": {"表", "ｱ"}, "latin1": {"é", "€"},
}
