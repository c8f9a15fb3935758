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
)

const (
	codeLife = 10 * time.Minute
	keyLife  = 30 * 24 * time.Hour

	// maxKept bounds both the unused codes and the browsers; the oldest go.
	maxKept = 64
)

// Pairing trades one-time codes for keys. Only hashes of the keys are stored.
type Pairing struct {
	revoked event.Signal

	// run names this daemon, to which its tickets are tied.
	run func() string

	mu     sync.Mutex
	record store.Value[[]grant]
	codes  []grant

	// envs holds, by key, the whole environment of the command that invited the
	// browser. It may hold secrets, so it lasts only as long as this daemon.
	envs map[string]spawn.Env
}

type grant struct {
	Hash    string    `json:"hash"`
	Expires time.Time `json:"expires"`

	// Env is the whole environment for a code, and for a key the part of it
	// that holds no secrets.
	Env spawn.Env `json:"env"`

	anyone bool
}

// NewPairing returns the pairing that is kept at path, without touching it.
func NewPairing(path string) *Pairing {
	return &Pairing{run: sync.OnceValue(rand.Text), record: store.Value[[]grant]{Path: path, Version: 1}, envs: map[string]spawn.Env{}}
}

// Invite returns a code that pairs one of this user's browsers, whose terminals
// get env. Other users may see it, on the command line that opens the browser.
func (p *Pairing) Invite(env spawn.Env) string { return p.invite(grant{Env: env}) }

// InviteAnyone is Invite for a code that is only shown to the person, who may
// take it to a browser under another account.
func (p *Pairing) InviteAnyone(env spawn.Env) string { return p.invite(grant{Env: env, anyone: true}) }

func (p *Pairing) invite(g grant) string {
	code := rand.Text()
	g.Hash, g.Expires = digest(code), time.Now().Add(codeLife)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.codes = keep(p.codes, g)
	return code
}

// redeem uses up a code and returns the ticket of a new key. Stranger says that
// another user of this machine asks.
func (p *Pairing) redeem(code string, stranger bool) (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	invited, ok := take(&p.codes, func(g grant) bool { return g.Hash == digest(code) && (g.anyone || !stranger) })
	if !ok {
		return "", fault.New(fault.NotFound, "This address has been used, is over ten minutes old, or is another user's. Run `deskrig open --print` for a new one.")
	}
	browsers, err := p.record.Read()
	if err != nil {
		return "", err
	}
	k := newKey()
	p.envs[k.hash()] = invited.Env
	return k.masked(k.hash(), p.run()).String(), p.renew(browsers, k.hash(), spawn.Scrubbed(invited.Env).With("PATH", invited.Env.Get("PATH")))
}

// admit checks a ticket, extends its key's life, and returns the key and its environment.
func (p *Pairing) admit(text string) (k key, env spawn.Env, ok bool) {
	ticket, valid := parseTicket(text)
	p.mu.Lock()
	defer p.mu.Unlock()
	browsers, err := p.record.Read()
	browser, ok := take(&browsers, func(g grant) bool { return ticket.masked(g.Hash, p.run()).hash() == g.Hash })
	if !valid || !ok || err != nil {
		return k, nil, false
	}
	// A full disk only shortens the key's life.
	_ = p.renew(browsers, browser.Hash, browser.Env)
	if whole, known := p.envs[browser.Hash]; known {
		browser.Env = whole
	}
	return ticket.masked(browser.Hash, p.run()), browser.Env, true
}

// proofs answers a page's nonce once for each paired browser, so that the page
// need not say which it is.
func (p *Pairing) proofs(host, nonce string) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	browsers, _ := p.record.Read() // a damaged file pairs nobody
	proofs := []string{}
	for _, g := range browsers {
		proofs = append(proofs, proof(g.Hash, host, p.run(), nonce))
	}
	return proofs
}

// Revoke unpairs every browser, at once.
func (p *Pairing) Revoke() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	defer p.revoked.Notify()
	p.codes = nil
	clear(p.envs)
	return p.record.Write(nil)
}

func (p *Pairing) renew(others []grant, hash string, env spawn.Env) error {
	browsers := keep(others, grant{Hash: hash, Expires: time.Now().Add(keyLife), Env: env})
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
