package terminal

import (
	"os"
	"slices"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/terminal/keeper"
	"github.com/deskrig/deskrig/internal/terminal/tree"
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

// runJanitor is the registry's one goroutine.
func (r *Registry) runJanitor(forfeited []*keeper.Held) {
	r.load(forfeited)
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

// load takes over the sessions whose owner is dead, and those of the keeper's that
// could not be adopted, and ends their processes.
func (r *Registry) load(forfeited []*keeper.Held) {
	end := func(t *tree.Tree) { r.lister.End(t, Grace/4, tree.Terminate, tree.HangUp) }
	entries, _ := os.ReadDir(r.dir)
	var ending sync.WaitGroup
	isForfeited := map[string]bool{}
	for _, held := range forfeited {
		isForfeited[held.Tree.Name] = true
		ending.Go(func() {
			end(held.Tree)
			for _, file := range held.Files {
				_ = file.Close()
			}
			if client := r.keeper.connect(false); client != nil {
				client.Release(held.Tree.Name)
			}
		})
	}
	// inUse is the sessions that have an owner, whatever their processes' environment says.
	inUse := map[string]bool{}
	for _, s := range r.all() {
		inUse[s.ID] = true
	}
	for _, entry := range entries {
		if inUse[entry.Name()] {
			continue
		}
		stored := r.storageFor(entry.Name())
		rec := stored.read()
		if rec == nil {
			if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > r.limits.Age {
				_ = os.RemoveAll(stored.dir)
			}
			continue
		}
		sameBoot := rec.Owner.Boot == r.owner().Boot
		if !r.owner().succeeds(rec.Owner) && !isForfeited[entry.Name()] {
			inUse[entry.Name()] = true
			continue
		}
		s := r.restore(rec)
		if isForfeited[s.ID] {
			stored.write(rec) // it is no longer the keeper's
		}
		ending.Go(func() {
			if sameBoot && !rec.Gone {
				end(rec.Tree)
			}
			_ = os.RemoveAll(stored.scriptDir())
		})
		r.mu.Lock()
		r.sessions[s.ID] = s
		r.mu.Unlock()
	}
	ending.Wait()
	// A brief command has no record, nor has any session while the disk is full.
	for _, orphan := range tree.Orphans(r.dir) {
		if !inUse[orphan.Name] {
			ending.Go(func() { end(orphan) })
		}
	}
	ending.Wait()
	r.changed.Notify()
}

// sweep closes idle shells and forgets ended sessions past the limits.
func (r *Registry) sweep() {
	type candidate struct {
		session *Session
		used    time.Time
		size    int64
	}
	var candidates []candidate
	var disk int64
	for _, s := range r.all() {
		if s.Lingering() && len(s.PIDs()) == 0 {
			releaseLingering(s)
		}
		c := s.console
		c.mu.Lock()
		used := c.lastUse
		kept := s.storage.kept
		unwatchedAtPrompt := c.phase == atPrompt && len(c.display.viewers) == 0
		unusedFor := min(time.Since(used), time.Since(c.lastOutput))
		c.mu.Unlock()
		start, end := c.text.log.Bounds()
		disk += end - start
		switch {
		case unwatchedAtPrompt && unusedFor > r.limits.Idle:
			r.Close(s, Grace)
		case kept && s.program.isReleased():
			candidates = append(candidates, candidate{s, used, end - start})
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return a.used.Compare(b.used) })
	for i, oldest := range candidates {
		if len(candidates)-i > r.limits.Count || disk > r.limits.Disk || time.Since(oldest.used) > r.limits.Age {
			r.Close(oldest.session, 0)
			disk -= oldest.size
		}
	}
}

// releaseLingering is for a session whose last background process has ended.
func releaseLingering(s *Session) {
	s.program.process.Sync()
	c := s.console
	c.mu.Lock()
	defer c.mu.Unlock()
	c.text.transcript.Finish()
	s.program.release()
	s.save()
	c.announce()
}
