// Package history records every change to a project's files, with who made it and
// why, and works out how to take one back. The file tools report their changes
// exactly; all others are observed. It writes nothing into a project, and knows
// nothing of tools or policy.
//
// Its folder holds the journal of changes, the content that they name, and an
// index of each project as it was last seen. Several processes may share it.
package history

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/lock"
	"github.com/deskrig/deskrig/internal/base/project"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/history/blob"
	"github.com/deskrig/deskrig/internal/history/legacy"
)

// Limits bound what is kept. Sizes are in bytes.
type Limits struct {
	Age time.Duration

	// File and Project bound what is observed. Change bounds what one call of a
	// file tool, or one undo, keeps besides.
	File, Project, Change int64

	Store int64
}

func limitsOf(settings config.History) Limits {
	store := settings.MaxStoreMB << 20
	return Limits{
		Age:     time.Duration(settings.KeepDays) * 24 * time.Hour,
		File:    settings.MaxFileMB << 20,
		Project: min(settings.MaxProjectMB<<20, store/2),
		Change:  min(1<<30, store/4),
		Store:   store,
	}
}

// maxOpenProjects is how many are observed at once. Past it, the one that was
// used longest ago waits for its next use.
const maxOpenProjects = 32

// Options is what a history works with.
type Options struct {
	// Home is Deskrig's own folder.
	Home config.Home

	// Settings returns the present ones. While Unsure, which may be nil, says that
	// they could be wrong, no project is opened: it might copy what is excluded.
	Settings func() config.History
	Unsure   func() bool

	// Env has the user's home folder, and so their ignore rules.
	Env spawn.Env
	Log *slog.Logger

	// Progress tells a call's client how a long first pass is going.
	Progress func(ctx context.Context, message string)

	// Guest is set in a process that is not the daemon. While one of its calls
	// runs, other processes hold back from recording changes as outside ones.
	Guest bool
}

// History is safe for use by many goroutines. Its locks are taken in this order:
// a tree's, the journal's, mu.
type History struct {
	event.Signal
	options Options
	life    context.Context
	end     context.CancelFunc
	work    sync.WaitGroup

	journal *journal
	blobs   *blob.Store
	older   legacy.Store
	guests  guests
	sweeps  sweeps
	seen    sightings

	// generation counts the times that content may have gone from the store.
	generation atomic.Uint64

	mu    sync.Mutex
	trees map[string]*tree
	spans []*Span
	ran   []ranAct
}

// New returns the history in a home folder. Nothing is opened yet.
func New(options Options) *History {
	h := &History{options: options, trees: map[string]*tree{}, older: legacy.Store(options.Home.Path("undo"))}
	h.life, h.end = context.WithCancel(context.Background())
	h.blobs = blob.New(h.Path("content"), min(32<<20, h.Limits().Store/16))
	h.journal = &journal{path: h.Path("journal"), turn: &lock.File{Path: h.Path("journal.lock")}, replaced: func() error {
		h.generation.Add(1)
		return h.blobs.Reload()
	}}
	h.guests.path = h.Path("guests.lock")
	return h
}

// Path names something in history's folder.
func (h *History) Path(parts ...string) string {
	return filepath.Join(h.options.Home.Path("history"), filepath.Join(parts...))
}

// Limits returns the present ones.
func (h *History) Limits() Limits { return limitsOf(h.options.Settings()) }

// Reader is content from the store.
type Reader interface {
	io.Reader
	io.ReaderAt
}

// Open returns what a held state names, of which little is in memory at a time.
func (h *History) Open(s State) (Reader, error) {
	if s.Size <= blob.ChunkSize {
		data, err := h.blobs.Get(s.Sum)
		return bytes.NewReader(data), err
	}
	chunks, err := h.blobs.Open(s.Content)
	return io.NewSectionReader(chunks, 0, s.Size), err
}

// Content returns what a held state names.
func (h *History) Content(s State) ([]byte, error) {
	if !s.Held() {
		return nil, nil
	}
	return h.blobs.Bytes(s.Content)
}

// Close stops observing, and saves each project's index.
func (h *History) Close() {
	h.mu.Lock()
	h.end()
	h.mu.Unlock()
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		h.work.Wait()
		h.blobs.Close()
		h.journal.close()
	}()
	// A look at a disk that never answers cannot be ended. It is left as a crash would leave it.
	select {
	case <-closed:
	case <-time.After(10 * time.Second):
	}
}

// background runs work that Close waits for, and reports whether it does.
func (h *History) background(work func()) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.life.Err() != nil {
		return false
	}
	h.work.Go(work)
	return true
}

// Observe starts to observe a project, unless it may not be one. Its first pass
// goes on in the background.
func (h *History) Observe(root string) { h.open(root) }

// Drop stops observing a project that is about to be removed. Its changes stay, but a
// new one in its place begins afresh.
func (h *History) Drop(ctx context.Context, root string) error {
	for _, t := range h.openTrees(func(t *tree) bool { return t.root == root }) {
		t.stop()
		if err := h.await(ctx, t.stopped, []*tree{t}); err != nil {
			return err
		}
	}
	if err := os.Remove(h.indexPath(root)); !IsAbsent(err) {
		return err
	}
	return nil
}

// CatchUp records all that has changed in the projects at, above or below some
// paths. It starts on none that history has never seen.
func (h *History) CatchUp(ctx context.Context, paths ...string) error {
	for _, path := range paths {
		for dir := path; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if _, err := os.Lstat(h.indexPath(dir)); err == nil {
				h.open(dir)
				break
			}
		}
	}
	trees := h.openTrees(func(t *tree) bool { return slices.ContainsFunc(paths, t.overlaps) })
	return h.await(ctx, catchUpAll(trees, nil, nil), trees)
}

// open returns a project's tree, or nil if it is not observed.
func (h *History) open(root string) *tree {
	settings := h.options.Settings()
	h.mu.Lock()
	defer h.mu.Unlock()
	t := h.trees[root]
	if t != nil && t.ctx.Err() == nil && reflect.DeepEqual(t.settings, settings) {
		t.used = time.Now()
		return t
	}
	if h.options.Unsure != nil && h.options.Unsure() {
		return nil
	}
	if t != nil {
		t.stop()
	}
	if !settings.Enabled || h.life.Err() != nil || !h.mayBeProject(root) {
		return nil
	}
	if t == nil && len(h.trees) >= maxOpenProjects {
		slices.MinFunc(slices.Collect(maps.Values(h.trees)), func(a, b *tree) int { return a.used.Compare(b.used) }).stop()
	}
	fresh := newTree(h, root, settings)
	h.trees[root] = fresh
	h.work.Go(func() { fresh.run(t) })
	return fresh
}

func (h *History) forget(t *tree) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.trees[t.root] == t {
		delete(h.trees, t.root)
	}
}

// mayBeProject is also false for the temp folders, which everybody's files pass through.
func (h *History) mayBeProject(root string) bool {
	var wide []string
	for _, folder := range []string{h.options.Env.Home(), os.TempDir(), "/tmp", "/var/tmp"} {
		if real, err := realpath.Resolve(folder); err == nil {
			wide = append(wide, real)
		}
	}
	return filepath.IsAbs(root) && !within(h.home(), root) && project.Fit(root, wide...)
}

// home is Deskrig's own folder, which no project's history covers.
func (h *History) home() string {
	real, _ := realpath.Resolve(string(h.options.Home))
	return real
}

// openTrees returns those that wanted accepts, the outermost first.
func (h *History) openTrees(wanted func(*tree) bool) []*tree {
	h.mu.Lock()
	defer h.mu.Unlock()
	var trees []*tree
	for _, t := range h.trees {
		if t.ctx.Err() == nil && wanted(t) {
			trees = append(trees, t)
		}
	}
	slices.SortFunc(trees, func(a, b *tree) int { return strings.Compare(a.root, b.root) })
	return trees
}

func within(root, path string) bool { return realpath.Within(root, path) }

func withinAny(roots []string, path string) bool {
	return path != "" && slices.ContainsFunc(roots, func(root string) bool { return within(root, path) })
}

// id is what people and agents call a change.
func (h *History) id(seq uint64) string {
	return "undo_" + h.journal.name + strconv.FormatUint(seq, 10)
}

// seqOf returns 0 for an id that is not of this store.
func (h *History) seqOf(id string) uint64 {
	digits, ours := strings.CutPrefix(id, "undo_"+h.journal.name)
	seq, err := strconv.ParseUint(digits, 10, 64)
	if !ours || err != nil {
		return 0
	}
	return seq
}

func errUnavailable(err error) error {
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return known
	}
	return fault.New(fault.Unavailable, "History cannot be written (%w), so nothing was changed. Free some space in Deskrig's home folder.", err)
}
