package files

import (
	"context"
	"crypto/rand"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/files/search"
)

const (
	planLifetime = time.Hour
	maxPlans     = 256

	// maxPlanned bounds the entries of one plan, and of all that wait.
	maxPlanned = 500_000
)

// Selection is what to delete: all of Root or, with a filter, what matches in it.
type Selection struct {
	Root, Caller string
	Glob         string

	// Before, unless it is zero, selects files last changed before then.
	Before time.Time

	// Guarded names the folders to stay out of.
	Guarded func(path string) bool
}

// Plan is a list of what would be deleted. It does not change once it is made.
type Plan struct {
	ID, Root string

	// Whole says that Root itself goes.
	Whole bool

	Files, Folders int
	Bytes          int64

	// Unlisted counts the folders that were guarded or could not be read.
	Unlisted int

	caller string
	made   time.Time

	// items has each folder after its entries, the order in which they can go.
	items []item
}

type item struct {
	path  string
	size  int64
	stamp uint64
	mode  fs.FileMode

	// linked says that the file's change time moves when another name goes.
	linked bool
}

// Entries yields each path in the plan with its size, or -1 for a folder.
func (p *Plan) Entries() iter.Seq2[string, int64] {
	return func(yield func(string, int64) bool) {
		for _, it := range p.items {
			if !yield(it.path, it.size) {
				return
			}
		}
	}
}

func (p *Plan) add(path string, info fs.FileInfo) error {
	if len(p.items) == maxPlanned {
		return fault.New(fault.TooLarge, "A plan holds at most %d entries. Delete the folders below %s one by one.", maxPlanned, p.Root)
	}
	id := identityOf(info)
	it := item{path: path, size: -1, mode: info.Mode(), linked: id.links > 1}
	if info.IsDir() {
		p.Folders++
	} else {
		it.size, it.stamp = info.Size(), stamp(info, !it.linked)
		p.Files, p.Bytes = p.Files+1, p.Bytes+it.size
	}
	p.items = append(p.items, it)
	return nil
}

// PlanDelete lists a selection, and deletes nothing.
func (e *Editor) PlanDelete(ctx context.Context, s Selection) (*Plan, error) {
	glob, err := search.ParseGlob(s.Glob)
	if err != nil {
		return nil, err
	}
	plan := &Plan{
		ID: "plan_" + strings.ToLower(rand.Text()[:10]), Root: s.Root, Whole: s.Glob == "" && s.Before.IsZero(),
		caller: s.Caller, made: time.Now(),
	}
	relative := func(path string) string {
		if path == s.Root {
			return filepath.Base(path)
		}
		return strings.TrimPrefix(filepath.ToSlash(path[len(s.Root):]), "/")
	}
	err = visitor{
		enter: func(path string, info fs.FileInfo) error {
			switch {
			case path != s.Root && !plan.Whole && info.Name() == ".git":
				// A clean-up by name or age would ruin a repository.
				return fs.SkipDir
			case path != s.Root && info.IsDir() && s.Guarded(path):
				plan.Unlisted++
				return fs.SkipDir
			case !info.IsDir() && glob.Selects(relative(path)) && (s.Before.IsZero() || info.ModTime().Before(s.Before)):
				return plan.add(path, info)
			}
			return nil
		},
		leave: func(path string, info fs.FileInfo, listing error) error {
			switch {
			case listing != nil && path == s.Root:
				return listing
			case listing != nil:
				plan.Unlisted++
			case plan.Whole || path != s.Root && s.Before.IsZero() && glob.SelectsFolder(relative(path)):
				return plan.add(path, info)
			}
			return nil
		},
	}.walk(ctx, s.Root)
	if err != nil {
		return nil, err
	}
	e.plans.keep(plan)
	return plan, nil
}

// Plan returns one of a caller's plans that has not been carried out.
func (e *Editor) Plan(caller, id string) (*Plan, error) {
	e.plans.mu.Lock()
	defer e.plans.mu.Unlock()
	for _, plan := range e.plans.waiting {
		if plan.ID == id && plan.caller == caller && time.Since(plan.made) < planLifetime {
			return plan, nil
		}
	}
	return nil, errNoPlan(id)
}

func errNoPlan(id string) error {
	return fault.New(fault.NotFound, "You have no plan %.40q: a plan is used once, and lasts an hour or until the daemon stops. Call file_delete with a path for a new one.", id)
}

type plans struct {
	mu      sync.Mutex
	waiting []*Plan
}

// keep drops the oldest plans to make room.
func (p *plans) keep(plan *Plan) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting = append(p.waiting, plan)
	entries := 0
	for i, old := range slices.Backward(p.waiting) {
		if entries += len(old.items); entries > maxPlanned || len(p.waiting)-i > maxPlans || time.Since(old.made) > planLifetime {
			p.waiting = slices.Delete(p.waiting, 0, i+1)
			return
		}
	}
}

// take removes a plan, and reports whether it was still waiting.
func (p *plans) take(plan *Plan) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.Index(p.waiting, plan)
	if i >= 0 {
		p.waiting = slices.Delete(p.waiting, i, i+1)
	}
	return i >= 0
}
