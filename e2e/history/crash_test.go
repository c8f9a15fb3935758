//go:build unix

package history

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/deskrig/deskrig/e2e"
)

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// The moments are short, so they are watched for without a pause.
func TestAnUndoIsAllOrNothingAcrossACrash(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	for i := range 900 {
		p.Write(fmt.Sprintf("%s/%03d.txt", []string{"edited", "deleted", "moved"}[i%3], i/3), numbered(fmt.Sprint(i), 5))
	}
	before := p.tree()
	const damage = `rm -r deleted; mv moved elsewhere; for f in edited/*; do echo more >> $f; done`
	moments := map[string]func() bool{
		"it has begun":        func() bool { return exists(filepath.Join(p.State, "history", "undoing")) },
		"a file is set aside": func() bool { return !exists(p.Path("elsewhere/000.txt")) || !exists(p.Path("elsewhere/299.txt")) },
		"a folder is being built": func() bool {
			built, _ := filepath.Glob(p.Path(".deskrig-*.folder/000.txt"))
			return built != nil
		},
		"a folder is back": func() bool { return exists(p.Path("deleted")) },
		"a file is back":   func() bool { return exists(p.Path("deleted/000.txt")) },
	}
	for name, hasCome := range moments {
		id := run(p.Agent(), damage).Str("undo_id")
		damaged := p.tree()
		undo := p.Command("undo", id)
		e2e.Must(t, undo.Start())
		for deadline := time.Now().Add(e2e.Patience); !hasCome() && !exists(p.Path("moved/299.txt")); {
			if time.Now().After(deadline) {
				t.Fatalf("it never came to pass that %s", name)
			}
		}
		p.KillDaemon()
		_ = undo.Wait() // it fails, unless it was done by then

		p.MustCLI("run", "--", "true")
		if maps.Equal(p.tree(), damaged) {
			p.undo(id)
		}
		p.want(before, "after a crash when "+name)
		redo := p.undo(p.changes()[0].ID)
		p.want(damaged, "after the redo")
		p.undo(redo.ID)
	}
}

func (p project) storeSize() (size int64) {
	_ = filepath.Walk(filepath.Join(p.State, "history"), func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			size += info.Size()
		}
		return nil
	})
	return size
}

func randomBytes(size int) string {
	data := make([]byte, size)
	_, _ = rand.Read(data)
	return string(data)
}

func TestTheQuotaHoldsThroughCrashes(t *testing.T) {
	t.Parallel()
	const limit = 16 << 20
	p := newProject(t, "[history]\nmax_store_mb = 16\n")
	const churn = "head -c 700000 /dev/urandom > data.bin"
	for round := range 12 {
		agent := p.Agent()
		for range 4 {
			run(agent, churn)
		}
		// This change is copied when the daemon's next call comes, or just then.
		p.Write("outside.bin", randomBytes(700_000))
		last := p.Command("run", "--", "true")
		e2e.Must(t, last.Start())
		time.Sleep(time.Duration(round) * 2 * time.Millisecond) // to vary the moment
		p.KillDaemon()
		_ = last.Wait()
		agent.Kill()
		if size := p.storeSize(); size > limit {
			t.Fatalf("the store has %d bytes after round %d", size, round)
		}
	}
	before := p.tree()
	p.undo(run(p.Agent(), "rm -r src data.bin outside.bin").Str("undo_id"))
	p.want(before, "after the undo")
}

func TestALargeRepositoryIsCoveredBeforeItsCopyIsMade(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	// Few distinct contents keep git quick.
	for i := range 20_100 {
		p.Write(fmt.Sprintf("many/%02d/%d.txt", i/1000, i), strings.Repeat("x", i%50)+"\n")
	}
	p.Write("zz/last.txt", "copied last\n")
	p.sh("find many zz -type f -exec touch -t 202001010000 {} + && git add many zz && git commit -qm many")
	before := treeOf(t, p.Dir, ".git", "many")
	p.undo(run(p.Agent(), "rm -r zz draft.txt; echo new > notes.txt").Str("undo_id"))
	wantTree(t, treeOf(t, p.Dir, ".git", "many"), before, "after the undo")
}
