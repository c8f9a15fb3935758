package page

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/base/store"
	"github.com/deskrig/deskrig/internal/tools/workbench"
)

const (
	codeLife = 10 * time.Minute
	keyLife  = 30 * 24 * time.Hour

	// maxKept bounds both the unused codes and the browsers; the oldest go.
	maxKept = 64
)

// Pairing trades one-time codes for keys. Only hashes of the keys are stored.
type Pairing struct {
	// Signal announces a change to the browsers, or to which of them are connected.
	event.Signal

	// run names this daemon, to which its tickets are tied.
	run func() string

	mu     sync.Mutex
	record store.Value[[]grant]
	codes  []grant

	// envs holds, by key, the whole environment of the command that invited the
	// browser. It may hold secrets, so it lasts only as long as this daemon.
	envs map[string]spawn.Env

	// barred holds the keys whose revocation could not be stored.
	barred map[string]bool

	pages map[*admission]bool
}

type grant struct {
	Hash    string    `json:"hash"`
	Expires time.Time `json:"expires"`

	// Env is the whole environment for a code, and for a key the part of it
	// that holds no secrets.
	Env spawn.Env `json:"env"`

	// Proxy is the public origin at which alone it holds, or "" for the local one.
	Proxy string `json:"proxy,omitempty"`

	UserAgent string    `json:"user_agent,omitempty"`
	Paired    time.Time `json:"paired,omitzero"`

	anyone bool
}

// id tells nothing of the hash, with which a daemon proves itself.
func (g *grant) id() string { return digest("id " + g.Hash)[:12] }

// visitor is who brings a code.
type visitor struct {
	proxy, userAgent string

	// stranger says that another user of this machine asks.
	stranger bool
}

// admission is a page that has shown a good ticket.
type admission struct {
	grant
	key key

	// revoked is closed when its browser is unpaired.
	revoked chan struct{}
}

// NewPairing returns the pairing that is kept at path, without touching it.
func NewPairing(path string) *Pairing {
	return &Pairing{
		run:    sync.OnceValue(rand.Text),
		record: store.Value[[]grant]{Path: path, Version: 1},
		envs:   map[string]spawn.Env{},
		barred: map[string]bool{},
		pages:  map[*admission]bool{},
	}
}

// Invite returns a code that pairs one of this user's browsers, whose terminals
// get env. Other users may see it, on the command line that opens the browser.
func (p *Pairing) Invite(env spawn.Env) string { return p.invite(grant{Env: env}) }

// InviteAnyone is Invite for a code that is only shown to the person, who may take
// it to a browser under another account. With a proxy's origin, it holds only there.
func (p *Pairing) InviteAnyone(env spawn.Env, proxy string) string {
	return p.invite(grant{Env: env, Proxy: proxy, anyone: true})
}

func (p *Pairing) invite(g grant) string {
	code := rand.Text()
	g.Hash, g.Expires = digest(code), time.Now().Add(codeLife)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.codes = keep(p.codes, g)
	return code
}

// redeem uses up a code and returns the ticket of a new key.
func (p *Pairing) redeem(code string, from visitor) (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	invited, ok := take(&p.codes, func(g grant) bool {
		return g.Hash == digest(code) && g.Proxy == from.proxy && (g.anyone || !from.stranger)
	})
	if !ok {
		return "", fault.New(fault.NotFound,
			"This address has been used, is over ten minutes old, or is another user's. Run `deskrig open --print` for a new one.")
	}
	browsers, err := p.read()
	if err != nil {
		return "", err
	}
	k := newKey()
	p.envs[k.hash()] = invited.Env
	paired := grant{
		Hash:      k.hash(),
		Env:       spawn.Scrubbed(invited.Env).With("PATH", invited.Env.Get("PATH")),
		Proxy:     from.proxy,
		UserAgent: fmt.Sprintf("%.300s", from.userAgent),
		Paired:    time.Now(),
	}
	return k.masked(k.hash(), p.run()).String(), p.renew(browsers, paired)
}

// admit checks a ticket and extends its key's life. It returns nil for a bad one;
// for a good one, the caller must call leave.
func (p *Pairing) admit(text, proxy string) *admission {
	ticket, valid := parseTicket(text)
	p.mu.Lock()
	defer p.mu.Unlock()
	browsers, err := p.read()
	browser, ok := take(&browsers, func(g grant) bool { return g.Proxy == proxy && ticket.masked(g.Hash, p.run()).hash() == g.Hash })
	if !valid || !ok || err != nil {
		return nil
	}
	admitted := &admission{grant: browser, key: ticket.masked(browser.Hash, p.run()), revoked: make(chan struct{})}
	if whole, known := p.envs[browser.Hash]; known {
		admitted.Env = whole
	}
	p.pages[admitted] = true
	// A full disk only shortens the key's life.
	_ = p.renew(browsers, browser)
	return admitted
}

func (p *Pairing) leave(page *admission) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.pages, page)
	p.Notify()
}

// proofs answers a page's nonce once for each browser that is paired that way,
// so that the page need not say which it is.
func (p *Pairing) proofs(proxy, host, nonce string) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	browsers, _ := p.read() // a damaged file pairs nobody
	proofs := []string{}
	for _, g := range browsers {
		if g.Proxy == proxy {
			proofs = append(proofs, proof(g.Hash, host, p.run(), nonce))
		}
	}
	return proofs
}

// Browsers lists the paired browsers, the earliest first.
func (p *Pairing) Browsers() ([]workbench.Browser, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	grants, err := p.read()
	connected := map[string]bool{}
	for page := range p.pages {
		connected[page.Hash] = true
	}
	browsers := []workbench.Browser{}
	for _, g := range grants {
		if time.Now().Before(g.Expires) || connected[g.Hash] {
			browsers = append(browsers, workbench.Browser{
				ID: g.id(), UserAgent: g.UserAgent, Proxy: g.Proxy, Paired: g.Paired,
				Opened: g.Expires.Add(-keyLife), Connected: connected[g.Hash],
			})
		}
	}
	slices.SortStableFunc(browsers, func(a, b workbench.Browser) int { return a.Paired.Compare(b.Paired) })
	return browsers, err
}

// Revoke unpairs every browser, at once, and voids the unused codes.
func (p *Pairing) Revoke() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.codes = nil
	browsers, _ := p.read() // this also replaces a damaged file
	return p.unpair(browsers, func(grant) bool { return true })
}

// RevokeOne unpairs one browser, at once.
func (p *Pairing) RevokeOne(id string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	browsers, err := p.read()
	if err != nil {
		return err
	}
	return p.unpair(browsers, func(g grant) bool { return g.id() == id })
}

func (p *Pairing) unpair(browsers []grant, chosen func(grant) bool) error {
	defer p.Notify()
	for page := range p.pages {
		if chosen(page.grant) {
			close(page.revoked)
			delete(p.pages, page)
		}
	}
	for _, g := range browsers {
		if chosen(g) {
			p.barred[g.Hash] = true
			delete(p.envs, g.Hash)
		}
	}
	if err := p.record.Write(slices.DeleteFunc(browsers, chosen)); err != nil {
		return fault.New(fault.Unavailable,
			"It is shut out until Deskrig restarts, but that could not be saved (%w). Free some disk space, and unpair all.", err)
	}
	clear(p.barred)
	return nil
}

func (p *Pairing) read() ([]grant, error) {
	browsers, err := p.record.Read()
	return slices.DeleteFunc(browsers, func(g grant) bool { return p.barred[g.Hash] }), err
}

func (p *Pairing) renew(others []grant, used grant) error {
	defer p.Notify()
	used.Expires = time.Now().Add(keyLife)
	browsers := keep(others, used)
	maps.DeleteFunc(p.envs, func(hash string, _ spawn.Env) bool {
		return !slices.ContainsFunc(browsers, func(g grant) bool { return g.Hash == hash })
	})
	return p.record.Write(browsers)
}

func keep(grants []grant, newest grant) []grant {
	return append(grants[max(0, len(grants)-maxKept+1):], newest)
}

// take removes a grant, and reports whether it was still good.
func take(grants *[]grant, wanted func(grant) bool) (grant, bool) {
	at := slices.IndexFunc(*grants, wanted)
	if at < 0 {
		return grant{}, false
	}
	found := (*grants)[at]
	*grants = slices.Delete(*grants, at, at+1)
	return found, time.Now().Before(found.Expires)
}

func digest(secret string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(secret))) }
