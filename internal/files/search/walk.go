package search

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/deskrig/deskrig/internal/base/nofollow"
	"github.com/deskrig/deskrig/internal/files/ignore"
)

// batch is how many files a worker takes at once. More go back to be shared.
const batch = 64

// A walk hands the files below a folder to several workers. It follows no link.
type walk struct {
	query   *Query
	results *collector

	mu     sync.Mutex
	change sync.Cond
	// Taken from the end, so the walk is depth first and the stack stays small.
	tasks []task
	busy  int

	panicked error
}

// A visitor is one worker's way to take some files of one folder.
type visitor func(dir string, paths []string)

// A task is a folder to list or, if paths is set, some files in it.
type task struct {
	dir   string
	paths []string

	// outer are the ignore rules of the folder above; for the root, its own.
	outer *ignore.Rules
}

func (w *walk) run(ctx context.Context, visitors []visitor) {
	w.change.L = &w.mu
	first := task{dir: w.query.Root}
	if !w.query.NoIgnore {
		first.outer = ignore.In(first.dir, ignore.Options{Env: w.query.Env, DotIgnore: true})
	}
	w.tasks = []task{first}
	w.busy = len(visitors)
	var workers sync.WaitGroup
	for _, visit := range visitors {
		workers.Go(func() {
			for t, ok := w.exchange(nil); ok; {
				t, ok = w.exchange(w.do(ctx, t, visit))
			}
		})
	}
	workers.Wait()
	if w.panicked != nil {
		panic(w.panicked)
	}
}

func (w *walk) do(ctx context.Context, t task, visit visitor) (found []task) {
	// On a worker a panic would end the program, so it is passed to the caller.
	defer func() {
		if cause := recover(); cause != nil {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.panicked = fmt.Errorf("searching %s: %v\n%s", t.dir, cause, debug.Stack())
		}
	}()
	if ctx.Err() != nil {
		return nil
	}
	if t.paths == nil {
		return w.list(t)
	}
	visit(t.dir, t.paths)
	return nil
}

// exchange takes the tasks that a worker found, and gives it its next.
func (w *walk) exchange(found []task) (next task, ok bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	slices.Reverse(found)
	w.tasks = append(w.tasks, found...)
	w.busy--
	if len(found) > 1 || w.busy == 0 {
		w.change.Broadcast()
	}
	for len(w.tasks) == 0 {
		if w.busy == 0 {
			return task{}, false
		}
		w.change.Wait()
	}
	w.busy++
	last := len(w.tasks) - 1
	next = w.tasks[last]
	w.tasks = slices.Delete(w.tasks, last, last+1)
	return next, true
}

// -- join TestIgnoreRulesAgreeWithGit FuzzIgnore
// list returns a folder's tasks in the order of the results, so that the first
// results are found first and the rest need only be counted.
func (w *walk) list(t task) (found []task) {
	entries, err := nofollow.ReadDir(t.dir)
	if err != nil {
		w.results.unreadable(t.dir, err)
		return nil
	}
	rules := t.outer
	if t.dir != w.query.Root {
		rules = rules.Enter(t.dir, func(name string) bool {
			_, ok := slices.BinarySearchFunc(entries, name, func(e nofollow.Entry, name string) int { return strings.Compare(e.Name, name) })
			return ok
		})
	}
	rootLength := len(ignore.Join(w.query.Root, ""))
	for _, entry := range entries {
		path := ignore.Join(t.dir, entry.Name)
		isDir := entry.Type.IsDir()
		switch {
		case entry.Name == ".git", !isDir && !entry.IsFile():
		case !isDir && !w.query.Glob.Selects(filepath.ToSlash(path[rootLength:])):
		case rules.Ignores(path, isDir):
			w.results.count(&w.results.result.Ignored)
		case w.query.Guarded(path):
			w.results.count(&w.results.result.Guarded)
		case isDir:
			found = append(found, task{dir: path, outer: rules})
		case entry.Cloud == nofollow.OnlineOnly && w.query.Matcher != nil:
			w.results.unsearched(path, "It is only in the cloud. Name it as path to have it downloaded.")
		default:
			if last := len(found) - 1; last < 0 || found[last].paths == nil || len(found[last].paths) == batch {
				found = append(found, task{dir: t.dir})
			}
			last := &found[len(found)-1]
			last.paths = append(last.paths, path)
		}
	}
	return found
}
