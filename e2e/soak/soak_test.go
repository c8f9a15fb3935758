//go:build linux && soak

// Package soak runs twenty agents on mixed work while things break around them.
// It takes long and needs root, for a small disk of its own, so it runs only
// when asked:
//
//	DESKRIG_SOAK=20m go test -tags soak -v -timeout 30m ./e2e/soak
package soak

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/connect/scripted"
	"github.com/deskrig/deskrig/e2e/sound"
)

// world is the machine under test and the host beside it.
type world struct {
	*e2e.Rig
	host *e2e.Rig
	sshd *e2e.SSHD

	mu     sync.Mutex
	counts map[string]int
}

func (w *world) count(what string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.counts[what]++
}

func TestSoak(t *testing.T) {
	length, err := time.ParseDuration(os.Getenv("DESKRIG_SOAK"))
	e2e.Must(t, err)
	w := &world{host: e2e.NewRig(t), sshd: e2e.NewSSHD(t, t.TempDir()), counts: map[string]int{}}
	room, disk := sound.NewRoom(t), t.TempDir()
	e2e.SmallDisk(t, disk, "400m")
	t.Setenv("TMPDIR", disk)
	w.Rig = e2e.NewRig(t)
	room.Furnish(w.Rig)
	scripted.InstallStandIn(w.Rig)
	w.Write(".gitignore", "*.txt\n*.scratch\n*.json\n")
	e2e.Run(t, w.Program("sh", "-c", "git init -q && git config user.name soak && git config user.email soak@localhost && "+
		"git add . && git commit -qm first"))
	w.Config("[policy]\nmode = \"trusted\"\n[agent]\nmax_children = 20\n" + w.host.HostSection("far", w.sshd, "far", "") + sound.Config(t))

	ctx, stop := context.WithTimeout(t.Context(), length)
	defer stop()
	workers := make([]*worker, 20)
	var running sync.WaitGroup
	for i := range workers {
		workers[i] = &worker{world: w, name: fmt.Sprint("agent", i), random: rand.New(rand.NewPCG(uint64(i), 1)), ledgers: map[string]*ledger{}}
		running.Go(func() { workers[i].run(ctx) })
	}
	// One daemon lives through the second half, so that a leak would show.
	w.breakThings(ctx, length/2, true)
	var memory, descriptors []int
	for range 10 {
		w.breakThings(ctx, length/20, false)
		if pid := w.Status().PID; pid != 0 {
			open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
			memory, descriptors = append(memory, statusField(pid, "VmRSS")/1000), append(descriptors, len(open))
		}
	}
	running.Wait()

	for _, each := range workers {
		each.check()
	}
	w.MustCLI("call", "session_list") // a live daemon reaps what a killed one left
	w.MustCLI("daemon", "stop")
	w.host.MustCLI("daemon", "stop")
	pause(t.Context(), 5*time.Second) // the far ends of cut links notice
	if here, there := processesIn(w.Root), processesIn(w.host.Root); len(here)+len(there) > 0 {
		t.Errorf("orphans: %v, and on the host %v", here, there)
	}
	t.Logf("%v\nmemory, MB: %v\ndescriptors: %v", w.counts, memory, descriptors)
	for _, series := range [][]int{memory, descriptors} {
		if half := len(series) / 2; slices.Min(series[half:]) > slices.Max(series[:half])*5/4 {
			t.Errorf("%v is not flat", series)
		}
	}
}

func (w *world) breakThings(ctx context.Context, length time.Duration, daemonToo bool) {
	ctx, cancel := context.WithTimeout(ctx, length)
	defer cancel()
	for turn := rand.IntN(4); pause(ctx, 10*time.Second); turn++ {
		switch pid := w.Status().PID; {
		case turn%4 == 0 && daemonToo && pid != 0:
			w.count("daemon kills")
			_ = syscall.Kill(pid, syscall.SIGKILL)
		case turn%8 == 3 && daemonToo:
			w.count("restarts")
			w.CLI("daemon", "restart")
		case turn%4 == 1:
			w.count("link cuts")
			w.sshd.Cut()
		case turn%4 == 2:
			w.count("full disks")
			filler, err := os.Create(filepath.Join(w.Root, "filler"))
			for block := make([]byte, 1<<20); err == nil; {
				_, err = filler.Write(block)
			}
			pause(ctx, 3*time.Second)
			filler.Close()
			_ = os.Remove(filler.Name())
		case turn%4 == 3:
			for child, name := range processesIn(w.Root) {
				if strings.Contains(name, "deskrig-speech") && statusField(child, "PPid") == pid {
					w.count("speech kills")
					_ = syscall.Kill(child, syscall.SIGKILL)
				}
			}
		}
	}
}

func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}

// processesIn returns the command lines of the processes that work in a rig,
// or have its home.
func processesIn(root string) map[int]string {
	found := map[int]string{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, _ := strconv.Atoi(entry.Name())
		dir, _ := os.Readlink("/proc/" + entry.Name() + "/cwd")
		env, _ := os.ReadFile("/proc/" + entry.Name() + "/environ")
		if pid != 0 && (strings.HasPrefix(dir, root) || strings.Contains(string(env), "HOME="+root)) {
			words, _ := os.ReadFile("/proc/" + entry.Name() + "/cmdline")
			found[pid] = strings.ReplaceAll(string(words), "\x00", " ")
		}
	}
	return found
}

func statusField(pid int, name string) (value int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "\n"+name+":")
	_, _ = fmt.Sscan(rest, &value)
	return value
}
