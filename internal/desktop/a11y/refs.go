package a11y

import (
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"sync"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/driver"
)

// generation is how many references are given out before older ones are
// forgotten. One outline always fits.
const generation = MaxNodes

// Refs names elements. An element keeps its name from one outline to the next
// for as long as its role and label stay. The zero value is ready to use.
type Refs struct {
	mu           sync.Mutex
	last         int
	young, older refTable
}

type refTable struct {
	byName map[string]Target
	byKey  map[string]string
}

// Target is an element as an outline showed it.
type Target struct {
	Element Element
	Window  driver.Window
	Role    Role
	Name    string
}

// Name returns the reference for a node of a window.
func (r *Refs) Name(w driver.Window, n *Node) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.young.byName == nil || len(r.young.byName) >= generation {
		r.older, r.young = r.young, refTable{map[string]Target{}, map[string]string{}}
	}
	if r.last == 0 {
		// A reference from before a restart must not name another element now.
		r.last = 1000 * (1 + rand.IntN(900))
	}
	key := n.Element.Key() + "\x00" + string(n.Role) + "\x00" + n.Name
	name, ok := r.young.byKey[key]
	if !ok {
		r.last++
		name = "e" + strconv.Itoa(r.last)
		r.young.byKey[key] = name
	}
	r.young.byName[name] = Target{Element: n.Element, Window: w, Role: n.Role, Name: n.Name}
	return name
}

// Lookup returns what a reference named, without asking its app.
func (r *Refs) Lookup(name string) (Target, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, table := range []refTable{r.young, r.older} {
		if target, ok := table.byName[name]; ok {
			return target, nil
		}
	}
	return Target{}, fault.New(fault.NotFound, "There is no ref %.40q; it may be stale. Call ui_snapshot and use a ref from it.", name)
}

// Current returns the element as it is now. Apps reuse elements, so one whose
// role or label has changed is no longer the one that was meant.
func (t Target) Current(ctx context.Context) (*Node, error) {
	now, err := t.Element.Inspect(ctx)
	switch {
	case errors.Is(err, ErrGone):
		return nil, t.Gone()
	case err != nil:
		return nil, err
	case now.Role != t.Role || now.Name != t.Name:
		return nil, fault.New(fault.Conflict,
			"The ref is stale: the %s %.80q is now the %s %.80q. Call ui_snapshot for fresh refs.", t.Role, t.Name, now.Role, now.Name)
	}
	return now, nil
}

// Gone is the error for a target that its app has removed.
func (t Target) Gone() error {
	return fault.New(fault.NotFound, "The ref is stale: the %s %.80q is gone. Call ui_snapshot for fresh refs.", t.Role, t.Name)
}
