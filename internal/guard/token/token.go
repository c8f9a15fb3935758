// Package token keeps the credentials of clients on the loopback ports. Only
// hashes are stored. It knows nothing of HTTP.
package token

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/base/store"
	"github.com/deskrig/deskrig/internal/tool"
)

const (
	formatVersion = 1
	prefix        = "dkr_"
)

// Token is one client's rights.
type Token struct {
	Name    string    `json:"name"`
	Dir     string    `json:"dir"`
	Tools   []string  `json:"tools,omitempty"`
	Mode    string    `json:"mode,omitempty"`
	Created time.Time `json:"created"`
}

type record struct {
	Token
	Hash string `json:"sha256"`

	claims map[tool.Via]*tool.Claim
	gone   chan struct{}
}

type document struct {
	store.Header
	Tokens []*record `json:"tokens"`
}

// Store is the tokens of one home folder, read on first use.
type Store struct {
	event.Signal

	file store.File
	env  func() spawn.Env

	mu      sync.Mutex
	loaded  bool
	records []*record
}

// NewStore returns a store whose callers' commands start from env.
func NewStore(home config.Home, env func() spawn.Env) *Store {
	return &Store{file: store.File{Path: home.Path("tokens.json"), Version: formatVersion}, env: env}
}

// Add stores a token and returns its secret, which cannot be had again.
func (s *Store) Add(token Token) (string, error) {
	if !config.ValidName(token.Name) {
		return "", fault.New(fault.InvalidArgument, "%.80q cannot name a token. Use up to 64 letters, digits, dots, dashes and underscores.", token.Name)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.load(); err != nil {
		return "", err
	}
	if s.index(token.Name) >= 0 {
		return "", fault.New(fault.AlreadyExists, "There is already a token named %s. Choose another name, or revoke it first.", token.Name)
	}
	secret := prefix + rand.Text() + rand.Text()
	token.Created = time.Now().UTC().Truncate(time.Second)
	added := &record{Token: token, Hash: hash(secret), gone: make(chan struct{})}
	return secret, s.save(append(slices.Clone(s.records), added))
}

// List returns the tokens, oldest first.
func (s *Store) List() ([]Token, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.load()
	tokens := make([]Token, len(s.records))
	for i, r := range s.records {
		tokens[i] = r.Token
	}
	return tokens, err
}

// Revoke removes a token, and closes Disconnected in its claims.
func (s *Store) Revoke(name string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.load(); err != nil {
		return err
	}
	i := s.index(name)
	if i < 0 {
		return fault.New(fault.NotFound, "There is no token named %.80q. See deskrig token list.", name)
	}
	revoked := s.records[i]
	if err := s.save(slices.Delete(slices.Clone(s.records), i, i+1)); err != nil {
		return err
	}
	close(revoked.gone)
	return nil
}

// Authenticate returns the claim that a secret stands for, the same one each
// time, or nil. Comparing hashes tells nothing of a secret by its timing.
func (s *Store) Authenticate(secret string, via tool.Via) *tool.Claim {
	sum := hash(secret)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.load() != nil {
		return nil
	}
	for _, r := range s.records {
		if r.Hash != sum {
			continue
		}
		if r.claims == nil {
			r.claims = map[tool.Via]*tool.Claim{}
		}
		if r.claims[via] == nil {
			r.claims[via] = &tool.Claim{
				ID: "token:" + r.Name + ":" + sum[:8], Via: via, Client: r.Name, Dir: r.Dir, Env: s.env(),
				Tools: r.Tools, Mode: r.Mode, Disconnected: r.gone,
			}
		}
		return r.claims[via]
	}
	return nil
}

func (s *Store) index(name string) int {
	return slices.IndexFunc(s.records, func(r *record) bool { return r.Name == name })
}

func (s *Store) load() error {
	if s.loaded {
		return nil
	}
	var stored document
	if _, err := s.file.Read(&stored); err != nil {
		return err
	}
	s.records, s.loaded = slices.DeleteFunc(stored.Tokens, func(r *record) bool { return r == nil }), true
	for _, r := range s.records {
		r.gone = make(chan struct{})
	}
	return nil
}

func (s *Store) save(records []*record) error {
	if err := s.file.Write(&document{Tokens: records}); err != nil {
		return err
	}
	s.records = records
	s.Notify()
	return nil
}

func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}
