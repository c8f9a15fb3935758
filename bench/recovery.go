package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

// cmux is a terminal multiplexer whose terminals outlive its server.
var cmux = peer{name: "cmux", pkg: "cmux", version: "0.13.4"}

// multiplexer holds shells, and is driven through its own command line.
type multiplexer struct {
	name string

	// open starts a shell that has printed the numbers to 100, and returns its id.
	open func() string

	// serverPID is the process to kill. read is the first call after that, which returns a screen.
	serverPID func() int
	read      func(id string) string

	// processes lists all of its own, without the shells.
	processes func() []int
}

// recoveryRows kills a server that has many terminals, and reads the screen of one.
func recoveryRows(b *bench) {
	count := b.samples(50)
	var times, memories []figure
	measure := func(start func(*bench) multiplexer) {
		b.part(func(b *bench) {
			m := start(b)
			memory := func() (total float64) {
				for _, pid := range m.processes() {
					total += b.memory(pid, "Pss")
				}
				return total
			}
			last := m.open()
			before := memory()
			for range count - 1 {
				last = m.open()
			}
			memories = append(memories, once(m.name, (memory()-before)*1000/float64(count-1)))
			recovery := figure{name: m.name}
			for range b.samples(10) {
				time.Sleep(200 * time.Millisecond) // the last recovery's background work ends
				e2e.Must(b, killAndAwait(m.serverPID()))
				began := time.Now()
				screen := m.read(last)
				recovery.samples = append(recovery.samples, milliseconds(time.Since(began)))
				if !strings.Contains(screen, "100") {
					recovery.err = fmt.Errorf("no screen after %.0f s", time.Since(began).Seconds())
					break
				}
			}
			times = append(times, recovery)
		})
	}
	measure(ourMultiplexer)
	if b.peers {
		measure(cmuxMultiplexer)
	}
	b.report(fmt.Sprintf("First call after the daemon dies, with %d terminals", count), "ms", "cmux: `server ensure`, then the read", times...)
	b.report("Memory for each terminal that outlives the daemon", "KB", "PSS of all but the shells", memories...)
}

// killAndAwait polls far faster than a test does, since a keeper would start the next daemon meanwhile.
func killAndAwait(pid int) error {
	process, err := os.FindProcess(pid)
	if err == nil {
		err = process.Signal(syscall.SIGKILL)
	}
	for err == nil && spawn.Alive(pid) {
		time.Sleep(time.Millisecond)
	}
	return err
}

func ourMultiplexer(b *bench) multiplexer {
	rig := e2e.NewRig(b)
	return multiplexer{
		name: us,
		open: func() string {
			return firstGroup(b, ourID, rig.MustCLI("call", "session_create", "--command", "seq 100"))
		},
		serverPID: func() int { return rig.Status().PID },
		read: func(id string) string {
			return rig.MustCLI("call", "session_read_output", "--session_id", id, "--screen")
		},
		processes: func() []int { return []int{rig.Status().PID, rig.Status().KeeperPID} },
	}
}

func cmuxMultiplexer(b *bench) multiplexer {
	rig := e2e.NewRig(b)
	// The program itself, without the Python that would only start it.
	programs, _ := filepath.Glob(filepath.Join(cmux.dir(), "lib", "*", "site-packages", "cmux_tui", "bin", "cmux-tui"))
	if len(programs) == 0 {
		b.Fatal("cmux is not installed")
	}
	rig.Env = rig.Env.With("XDG_RUNTIME_DIR", rig.Root)
	run := func(words ...string) string {
		words = append([]string{programs[0], "--json"}, words...)
		if words[len(words)-1] == "ensure" && canUnshare() {
			words = append([]string{"unshare", "--net"}, words...)
		}
		return e2e.Run(b, rig.Program(words[0], words[1:]...)).Stdout
	}
	serverPID := func() int {
		pid, _ := strconv.Atoi(firstGroup(b, `"pid":(\d+)`, run("server", "ensure")))
		return pid
	}
	var terminals []string
	var holders []int // a process for each terminal
	b.Cleanup(func() {
		if run("server", "ensure") == "" { // it gives up after 10 s
			for _, pid := range holders {
				_ = killAndAwait(pid)
			}
			return
		}
		for _, id := range terminals {
			run("terminal", id, "close")
		}
		run("server", "stop", "--force")
	})
	serverPID()
	return multiplexer{
		name: cmux.name,
		open: func() string {
			id := firstGroup(b, `"terminal_id":"(\w+)"`, run("workspace", "create"))
			terminals = append(terminals, id)
			run("terminal", id, "write", "--text", "seq 100\n")
			run("terminal", id, "screen", "wait", "--pattern", "99")
			return id
		},
		serverPID: serverPID,
		read: func(id string) string {
			run("server", "ensure")
			return run("terminal", id, "screen", "read")
		},
		processes: func() []int {
			holders = tree.Children(serverPID())
			return append([]int{serverPID()}, holders...)
		},
	}
}

func firstGroup(b *bench, pattern, text string) string {
	found := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if found == nil {
		b.Fatalf("no %s in %.300q", pattern, text)
	}
	return found[1]
}
