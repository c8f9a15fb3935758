package proc

import (
	"context"
	"hash/fnv"
	"slices"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/ports"
	"github.com/deskrig/deskrig/internal/base/store"
)

const (
	// Spare ports lie below those that any system gives to outgoing connections, and
	// away from those that programs take by habit, such as 3001 after 3000.
	firstSpare = 21000
	spareCount = 3000

	// A port is remembered for this long after its last use, and among this many.
	rememberFor   = 90 * 24 * time.Hour
	maxRemembered = 1000
)

// portBook chooses the ports of services with AutoPort, and remembers them.
type portBook struct {
	file store.Value[[]remembered]

	mu      sync.Mutex
	loaded  bool
	entries []remembered

	// claims are the ports of runs under way, whose services may not have started yet.
	claims []*claim
}

type remembered struct {
	Project string    `json:"project"`
	Name    string    `json:"name"`
	Port    int       `json:"port"`
	Used    time.Time `json:"used"`
}

type claim struct {
	project string
	peers   []Peer
}

// ProposePorts returns peers with the ports that they would get now.
func (r *Registry) ProposePorts(ctx context.Context, project string, peers []Peer) ([]Peer, error) {
	if !hasAuto(peers) {
		return peers, nil
	}
	r.book.mu.Lock()
	defer r.book.mu.Unlock()
	return r.choosePorts(ctx, project, peers)
}

// ClaimPorts is ProposePorts for good: the ports are remembered, and no other project
// is given them until release. After that, they stay reserved for as long as any
// service runs that was told of them, even if their own has crashed.
func (r *Registry) ClaimPorts(ctx context.Context, project string, peers []Peer) (chosen []Peer, release func(), err error) {
	if len(peers) == 0 {
		return peers, func() {}, nil
	}
	book := &r.book
	book.mu.Lock()
	defer book.mu.Unlock()
	chosen = peers
	if hasAuto(peers) {
		chosen, err = r.choosePorts(ctx, project, peers)
		if err != nil {
			return nil, nil, err
		}
		book.remember(project, chosen)
	}
	held := &claim{project, chosen}
	book.claims = append(book.claims, held)
	return chosen, func() {
		book.mu.Lock()
		defer book.mu.Unlock()
		book.claims = slices.DeleteFunc(book.claims, func(c *claim) bool { return c == held })
	}, nil
}

// ForgetProject drops a project's remembered ports, and its services that have ended.
func (r *Registry) ForgetProject(project string) {
	for _, s := range r.all(project) {
		_ = r.Forget(project, s.spec.Name)
	}
	r.book.change(func(entries []remembered) []remembered {
		return slices.DeleteFunc(entries, func(e remembered) bool { return e.Project == project })
	})
}

func hasAuto(peers []Peer) bool {
	return slices.ContainsFunc(peers, func(p Peer) bool { return p.Auto })
}

// choosePorts is called with the book's lock held.
func (r *Registry) choosePorts(ctx context.Context, project string, peers []Peer) ([]Peer, error) {
	r.book.load()
	c := r.newChoice(project)
	chosen := slices.Clone(peers)
	for i, p := range chosen {
		if p.Auto {
			chosen[i].Port = c.held(p)
		}
		c.reserved[chosen[i].Port] = true
	}
	for i, p := range chosen {
		if p.Port == 0 {
			chosen[i].Port = c.pick(ctx, p)
		}
		if chosen[i].Port == 0 {
			return nil, fault.New(fault.PortInUse, "There is no free port for %s from %d to %d. Stop some services.",
				p.Name, firstSpare, firstSpare+spareCount-1)
		}
		c.reserved[chosen[i].Port] = true
	}
	return chosen, nil
}

// choice is what is known of all ports while one project's are chosen.
type choice struct {
	project string

	// running are the project's own ports that are in use or claimed.
	running []Peer

	// reserved are other projects' such ports, and those chosen so far.
	reserved map[int]bool

	// own and others' are the remembered ones.
	own    map[string]int
	others map[int]bool
}

func (r *Registry) newChoice(project string) *choice {
	c := &choice{project: project, reserved: map[int]bool{}, own: map[string]int{}, others: map[int]bool{}}
	for _, s := range r.all("") {
		if !s.State().Live() {
			continue
		}
		isOwn := s.Project() == project
		for _, p := range s.spec.Peers {
			switch {
			case !isOwn:
				c.reserved[p.Port] = true
			case p.Name == s.spec.Name:
				c.running = append(c.running, p)
			}
		}
	}
	for _, held := range r.book.claims {
		if held.project == project {
			c.running = append(c.running, held.peers...)
			continue
		}
		for _, p := range held.peers {
			c.reserved[p.Port] = true
		}
	}
	for _, p := range c.running {
		c.reserved[p.Port] = true
	}
	for _, e := range r.book.entries {
		if e.Project == project {
			c.own[e.Name] = e.Port
		} else {
			c.others[e.Port] = true
		}
	}
	return c
}

// held returns the port that a service has and may keep, or 0.
func (c *choice) held(p Peer) int {
	for _, running := range c.running {
		if running.Name == p.Name && (running.Preferred == p.Preferred || running.Port == p.Preferred || p.Preferred == 0) {
			return running.Port
		}
	}
	return 0
}

// pick returns a free port, or 0. A service that once had to move goes back to its
// preferred port only if no other project has been using that.
func (c *choice) pick(ctx context.Context, p Peer) int {
	isFree := func(port int) bool { return port != 0 && !c.reserved[port] && ports.Free(ctx, port) }
	last := c.own[p.Name]
	if last != p.Preferred && !isSpare(last) {
		last = 0 // an earlier preference
	}
	candidates := []int{p.Preferred, last}
	if c.others[p.Preferred] {
		candidates = []int{last, p.Preferred}
	}
	if at := slices.IndexFunc(candidates, isFree); at >= 0 {
		return candidates[at]
	}
	// Starting from the name gives the same port again, even without the book.
	hash := fnv.New32a()
	hash.Write([]byte(c.project + "\x00" + p.Name))
	start := int(hash.Sum32() % spareCount)
	for i := range spareCount {
		if port := firstSpare + (start+i)%spareCount; !c.others[port] && isFree(port) {
			return port
		}
	}
	return 0
}

func isSpare(port int) bool { return port >= firstSpare && port < firstSpare+spareCount }

// load starts afresh if the file cannot be read: a forgotten port is only chosen again.
func (b *portBook) load() {
	if !b.loaded {
		b.entries, _ = b.file.Read()
		b.entries = slices.DeleteFunc(b.entries, func(e remembered) bool { return time.Since(e.Used) > rememberFor })
		b.loaded = true
	}
}

// remember keeps the latest last. A full disk costs only the memory of the next daemon.
func (b *portBook) remember(project string, peers []Peer) {
	for _, p := range peers {
		if p.Auto {
			b.entries = slices.DeleteFunc(b.entries, func(e remembered) bool { return e.Project == project && e.Name == p.Name })
			b.entries = append(b.entries, remembered{project, p.Name, p.Port, time.Now()})
		}
	}
	b.entries = b.entries[max(len(b.entries)-maxRemembered, 0):]
	_ = b.file.Write(b.entries)
}

func (b *portBook) change(edit func([]remembered) []remembered) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.load()
	if len(b.entries) > 0 {
		b.entries = edit(b.entries)
		_ = b.file.Write(b.entries)
	}
}
