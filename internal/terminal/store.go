package terminal

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/segmentio/encoding/json"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/terminal/textlog"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

const (
	recordFile    = "session.json"
	recordVersion = 1
)

// Limits says when sessions and their output go.
type Limits struct {
	// Idle is how long a shell may sit unused and unwatched at its prompt.
	Idle time.Duration

	// Ended sessions are forgotten, the oldest first, past any of these. Disk
	// counts the output of live sessions too.
	Age   time.Duration
	Count int
	Disk  int64

	// Sweep is how often the limits are checked.
	Sweep time.Duration
}

// DefaultLimits returns the limits that the daemon keeps.
func DefaultLimits() Limits {
	return Limits{Idle: 12 * time.Hour, Age: 7 * 24 * time.Hour, Count: 100, Disk: 2 << 30, Sweep: 10 * time.Second}
}

// owner is the process that holds a session. Several may share one folder.
type owner struct {
	tree.Process
	Boot string `json:"boot,omitempty"`
}

func thisOwner() owner { return owner{tree.Self(), tree.Boot()} }

// record is what outlasts the daemon, beside the text.
type record struct {
	Version  int        `json:"version"`
	Owner    owner      `json:"owner"`
	Tree     *tree.Tree `json:"tree"`
	Kind     Kind       `json:"kind"`
	Name     string     `json:"name,omitempty"`
	Project  string     `json:"project"`
	Client   string     `json:"client,omitempty"`
	Shell    string     `json:"shell,omitempty"`
	Command  string     `json:"command,omitempty"`
	Dir      string     `json:"cwd"`
	Created  time.Time  `json:"created"`
	Used     time.Time  `json:"used"`
	ExitCode *int       `json:"exit_code,omitempty"`
	TimedOut bool       `json:"timed_out,omitempty"`

	// Gone says that no process is left to end.
	Gone bool `json:"gone,omitempty"`
}

func (s *Session) storeDir() string { return filepath.Join(s.registry.dir, s.ID) }

func (s *Session) linkDir() string { return filepath.Join(s.storeDir(), "shell") }

// Keep lists and stores a OneShot, so that it can be found later.
func (s *Session) Keep() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keep()
}

// keep carries on in memory if the disk refuses. The caller holds s.mu.
func (s *Session) keep() {
	if s.kept || s.forgotten {
		return
	}
	s.kept = true
	_ = os.MkdirAll(s.storeDir(), 0o700)
	s.save()
	if s.log.Persist(s.storeDir()); event.Closed(s.released) {
		s.log.Close()
	}
	s.announce()
}

// save writes the record of a kept session. The caller holds s.mu.
func (s *Session) save() {
	if !s.kept {
		return
	}
	rec := record{
		Version: recordVersion, Owner: s.registry.owner(), Tree: s.tree, Kind: s.Kind, Name: s.name, Project: s.Project,
		Client: s.client, Shell: s.shell, Dir: s.dir, Created: s.created, Used: s.lastUse, Gone: event.Closed(s.released),
	}
	if run := s.lastRun(); run != nil && s.Kind != Shell {
		rec.Command, rec.TimedOut = run.Command, run.timedOut
	}
	if s.phase == ended && !s.lost {
		rec.ExitCode = &s.exitCode
	}
	data, _ := json.Marshal(rec)
	path := filepath.Join(s.storeDir(), recordFile)
	if os.WriteFile(path+".new", data, 0o600) == nil {
		_ = os.Rename(path+".new", path)
	}
}

// tend is the registry's one goroutine.
func (r *Registry) tend() {
	r.load()
	close(r.loaded)
	sweeps := time.NewTicker(r.limits.Sweep)
	defer sweeps.Stop()
	for {
		r.sweep()
		select {
		case <-sweeps.C:
		case <-r.stopped:
			return
		}
	}
}

// load takes over the sessions whose owner is dead, and ends their processes.
func (r *Registry) load() {
	entries, _ := os.ReadDir(r.dir)
	var reaping sync.WaitGroup
	for _, entry := range entries {
		dir := filepath.Join(r.dir, entry.Name())
		data, err := os.ReadFile(filepath.Join(dir, recordFile))
		var rec record
		if err != nil || json.Unmarshal(data, &rec) != nil || rec.Version != recordVersion || rec.Tree == nil || rec.Tree.Name != entry.Name() {
			if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > r.limits.Age {
				_ = os.RemoveAll(dir)
			}
			continue
		}
		sameBoot := rec.Owner.Boot == r.owner().Boot
		if sameBoot && rec.Owner.Alive() {
			continue
		}
		s := r.revive(&rec, dir)
		reaping.Go(func() {
			if sameBoot && !rec.Gone {
				r.census.End(rec.Tree, Grace/4, tree.Terminate, tree.HangUp)
			}
			_ = os.RemoveAll(s.linkDir())
		})
		r.mu.Lock()
		r.sessions[s.ID] = s
		r.mu.Unlock()
	}
	reaping.Wait()
	// A brief command has no record, nor has any session while the disk is full.
	for _, stray := range tree.Strays(r.dir) {
		reaping.Go(func() { r.census.End(stray, Grace/4, tree.Terminate, tree.HangUp) })
	}
	reaping.Wait()
	r.changed.Notify()
}

func (r *Registry) revive(rec *record, dir string) *Session {
	over := make(chan struct{})
	close(over)
	s := &Session{
		ID: rec.Tree.Name, Kind: rec.Kind, Project: rec.Project, registry: r, client: rec.Client, created: rec.Created,
		log: textlog.Open(dir), tree: rec.Tree, exited: over, released: over,
		name: rec.Name, shell: rec.Shell, dir: rec.Dir, phase: ended, lastUse: rec.Used, kept: true, lost: rec.ExitCode == nil,
	}
	if s.lost {
		if info, err := os.Stat(dir); err == nil {
			s.lastUse = info.ModTime()
		}
	} else {
		s.exitCode = *rec.ExitCode
	}
	if rec.Kind != Shell {
		_, end := s.log.Bounds()
		s.history = []*Run{{Command: rec.Command, By: rec.Client, end: end, code: s.exitCode, over: true, timedOut: rec.TimedOut, done: over}}
	}
	return s
}

// sweep closes idle shells and forgets ended sessions past the limits.
func (r *Registry) sweep() {
	type candidate struct {
		*Session
		used time.Time
		size int64
	}
	var over []candidate
	var disk int64
	for _, s := range r.all() {
		if s.Lingering() && len(s.PIDs()) == 0 {
			s.process.Sync()
			s.mu.Lock()
			s.transcript.Finish()
			s.releaseAll()
			s.save()
			s.announce()
			s.mu.Unlock()
		}
		s.mu.Lock()
		used, kept := s.lastUse, s.kept
		idle := s.phase == atPrompt && len(s.viewers) == 0 && min(time.Since(used), time.Since(s.lastOutput)) > r.limits.Idle
		s.mu.Unlock()
		start, end := s.log.Bounds()
		switch disk += end - start; {
		case idle:
			r.Close(s, Grace)
		case kept && event.Closed(s.released):
			over = append(over, candidate{s, used, end - start})
		}
	}
	slices.SortFunc(over, func(a, b candidate) int { return a.used.Compare(b.used) })
	for i, c := range over {
		if len(over)-i > r.limits.Count || disk > r.limits.Disk || time.Since(c.used) > r.limits.Age {
			r.Close(c.Session, 0)
			disk -= c.size
		}
	}
}
