package clientrules

import (
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

// client is an agent program that has rules of its own.
type client struct {
	// name is the word for it in deskrig connect.
	name, title string

	// marker is a variable that it sets for the commands of its own shell tool.
	marker string

	read func(*reader)
}

var clients = []client{
	{"claude", "Claude Code", "CLAUDE_CODE_CHILD_SESSION", readClaude},
	{"codex", "Codex", "CODEX_THREAD_ID", readCodex},
	{"gemini", "Gemini CLI", "GEMINI_CLI", readGemini},
	{"opencode", "OpenCode", "OPENCODE", readOpenCode},
	{"cursor", "Cursor", "CURSOR_AGENT", readCursor},
	{"vscode", "VS Code", "COPILOT_AGENT", readVSCode},
}

// Names returns the clients whose rules can be read.
func Names() (names []string) {
	for _, c := range clients {
		names = append(names, c.name)
	}
	return names
}

// Signs are what may show which client a caller is. Since rules only tighten,
// every sign counts, and none needs proof.
type Signs struct {
	// Names may hold a client's name.
	Names []string

	// Shell is the environment of a command that an agent's own shell may have run.
	Shell spawn.Env
}

func (s *Signs) show(c *client) bool {
	return slices.Contains(s.Names, c.name) || s.Shell.Get(c.marker) != ""
}

const (
	// setLife is how soon a link that is made or moved is noticed. A file's change is, at once.
	setLife = 30 * time.Second
	maxSets = 256
)

// Source reads rules, and reads them again whenever a file has changed. Its zero value is ready.
type Source struct {
	// Top, for tests, is the folder that stands for / in the paths of managed settings.
	Top string

	mu    sync.Mutex
	known map[sourceKey]*reading
}

type sourceKey struct {
	client, home, project, dir, roots, forwarded string
	toolsReplaced                                bool
}

type reading struct {
	sets  []*Set
	basis basis
	at    time.Time
}

// For returns the rules that bind a caller now.
func (s *Source) For(signs Signs, place Place) (sets []*Set) {
	for i := range clients {
		if c := &clients[i]; signs.show(c) {
			sets = append(sets, s.current(c, place)...)
		}
	}
	return sets
}

// current returns one set, or none if the client has no rules.
func (s *Source) current(c *client, place Place) (sets []*Set) {
	key := sourceKey{c.name, place.Env.Home(), place.Project, place.Dir, strings.Join(place.Roots, "\x00"), "", place.ToolsReplaced}
	if last := s.recall(key); last != nil && last.basis.holds(place.Env) {
		return last.sets
	}
	if dir, err := realpath.Resolve(place.Dir); err == nil {
		place.Dir = dir
	}
	r := newReader(place, runtime.GOOS, s.Top)
	c.read(r)
	if set := newSet(c.name, c.title, r.lists, place); set.Binds(anyAct) {
		sets = []*Set{set}
	}
	s.remember(key, &reading{sets, r.basis, time.Now()})
	return sets
}

func newReader(place Place, system, top string) *reader {
	return &reader{Place: place, system: system, top: top, basis: basis{variables: map[string]string{}, files: map[string]fs.FileInfo{}}}
}

func (s *Source) recall(key sourceKey) *reading {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := s.known[key]; last != nil && time.Since(last.at) < setLife {
		return last
	}
	return nil
}

func (s *Source) remember(key sourceKey, latest *reading) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.known == nil || len(s.known) >= maxSets {
		s.known = map[sourceKey]*reading{}
	}
	s.known[key] = latest
}
