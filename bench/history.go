package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/parallel"
	"github.com/deskrig/deskrig/internal/history"
)

const shadowGit = "shadow git"

// checkout is a git repository that several Deskrigs and shadow repositories may observe.
type checkout struct {
	*bench
	rig *e2e.Rig
}

func historyRows(b *bench) {
	b.part(func(b *bench) {
		c := checkout{b, e2e.NewRig(b)}
		b.must(os.CopyFS(c.rig.Dir, os.DirFS(b.goSource())))
		c.commit()
		c.firstPassRows()
		b.part(func(b *bench) { checkout{b, c.rig}.commandRows("Go's source tree") })
		c.reviewRows()
	})
	b.part(func(b *bench) {
		c := checkout{b, e2e.NewRig(b)}
		count := b.samples(100_000)
		for i := range count {
			c.rig.Write(fmt.Sprintf("package-%03d/source-%06d.ts", i/200, i), fmt.Sprintf("export const value = %d\n", i))
		}
		c.commandRows(fmt.Sprintf("%d files", count))
		c.indexRow(count)
	})
}

// run returns what a program printed.
func (c checkout) run(name string, arguments ...string) (string, error) {
	out, err := c.rig.Program(name, arguments...).Output()
	return string(out), err
}

func (c checkout) commit() {
	_, err := c.run("sh", "-ec", "git init -q; git add -A; git -c gc.auto=0 -c user.name=Bench -c user.email=bench@example.com commit -qm all")
	c.must(err)
}

// shadow returns a new repository outside the checkout, as OpenCode and others keep one.
func (c checkout) shadow() (dir string, snapshot func() error) {
	dir = c.TempDir()
	_, err := c.run("git", "init", "-q", "--bare", dir)
	c.must(err)
	return dir, func() error {
		_, added := c.run("git", "--git-dir", dir, "--work-tree", ".", "add", "-A")
		_, written := c.run("git", "--git-dir", dir, "write-tree")
		return errors.Join(added, written)
	}
}

// observer is a Deskrig with a home of its own, whose first pass has ended.
func (c checkout) observer(settings string) (*e2e.Rig, *server) {
	rig := e2e.NewRig(c)
	rig.Dir = c.rig.Dir
	rig.Config("[history]\n" + settings)
	ours := c.deskrig(rig)
	c.must(ours.expect("execute_command", args{"command": "touch -c absent"}, `"exit_code":0`))
	return rig, ours
}

func (c checkout) megabytesIn(dir string) float64 {
	out, err := c.run("du", "-sk", dir)
	c.must(err)
	var kilobytes float64
	_, err = fmt.Sscan(out, &kilobytes)
	c.must(err)
	return kilobytes * 1024 / 1e6
}

// timed adds how long a step takes to a figure.
func (f *figure) timed(step func() error) {
	began := time.Now()
	f.err = errors.Join(f.err, step())
	f.samples = append(f.samples, milliseconds(time.Since(began)))
}

func (c checkout) firstPassRows() {
	ours, theirs := figure{name: us}, figure{name: shadowGit}
	var ourSize, theirSize float64
	for range c.samples(3) {
		c.part(func(b *bench) {
			c := checkout{b, c.rig}
			dir, snapshot := c.shadow()
			theirs.timed(snapshot)
			theirSize = c.megabytesIn(dir)
			ours.timed(func() error {
				rig, _ := c.observer("")
				dir = filepath.Join(rig.State, "history")
				return nil
			})
			ourSize = c.megabytesIn(dir)
		})
	}
	c.report("History's first pass over Go's source tree", "ms", "with the daemon's start", ours, theirs)
	c.report("What that pass stores", "MB", "on the disk, by du", once(us, ourSize), once(shadowGit, theirSize))
}

func (c checkout) commandRows(project string) {
	_, snapshot := c.shadow()
	c.must(snapshot())
	rig, watched := c.observer("")
	_, scanned := c.observer("watch = false\n")
	_, unobserved := c.observer("enabled = false\n")
	row := func(operation string, n int, ours *server, command, want string) {
		call := func(s *server, want string) func(int) error {
			return func(int) error { return s.expect("execute_command", args{"command": command}, want) }
		}
		theirs := func(int) error {
			_, err := c.run("sh", "-c", command)
			return errors.Join(err, snapshot())
		}
		c.compare(operation, n, contender{us, call(ours, want)}, contender{shadowGit, theirs}, contender{floor, call(unobserved, `"exit_code":0`)})
	}
	const change = "echo more >> changed.txt"
	row("A command that changes one of "+project+", recorded", 200, watched, change, `"changed":1`)
	row("A command that changes none of "+project, 400, watched, "touch -c absent", `"exit_code":0`)
	row("The same change in "+project+", found by a full scan", 20, scanned, change, `"changed":1`)

	daemon, err := process.NewProcess(int32(rig.Status().PID))
	c.must(err)
	time.Sleep(2 * time.Second) // for the last change to be recorded
	before, err := daemon.Times()
	c.must(err)
	time.Sleep(3 * time.Second)
	after, err := daemon.Times()
	c.must(err)
	busy := after.User + after.System - before.User - before.System
	c.report("CPU time in 3 idle seconds, watching "+project, "ms", "in steps of 10", once(us, busy*1000))
}

// reviewRows has each contender see and take back the same change to 1,000 files.
func (c checkout) reviewRows() {
	const files = 1000
	const change = `git ls-files '*.go' | grep -v testdata | head -1000 | xargs sed -i '1i // one more line'`
	rig, ours := c.observer("")
	diffs := []figure{{name: us}, {name: "git"}}
	undos := []figure{{name: us}, {name: "git"}, {name: floor}}
	shows := func(out string, err error) error {
		if count := strings.Count(out, "\n+// one more line"); count != files {
			return errors.Join(err, fmt.Errorf("the diff has %d files", count))
		}
		return nil
	}
	for range c.samples(7) {
		for who, program := range []string{e2e.Binary(c), "git"} {
			c.must(ours.expect("execute_command", args{"command": change, "wait": 25_000}, `"changed":1000`))
			run := func(arguments ...string) (string, error) {
				out, err := rig.Program(program, arguments...).Output()
				return string(out), err
			}
			diffs[who].timed(func() error { return shows(run("diff")) })
			undos[who].timed(func() error {
				_, err := run([][]string{{"undo"}, {"checkout", "--", "."}}[who]...)
				return err
			})
			left, err := c.run("git", "status", "--porcelain", "--untracked-files=no")
			if err != nil || left != "" {
				c.Fatalf("%s left %.200q: %v", program, left, err)
			}
		}
		c.must(ours.expect("execute_command", args{"command": change, "wait": 25_000}, `"changed":1000`))
		undos[2].timed(c.bareUndo())
	}
	c.report("Diff of 1,000 files", "ms", "", diffs...)
	c.report("Undo of 1,000 files", "ms", "the floor only writes and renames them, on every core", undos...)
}

// bareUndo returns a way to take the first line off each changed file, which it has read already.
func (c checkout) bareUndo() func() error {
	changed, err := c.run("git", "diff", "--name-only")
	c.must(err)
	names := strings.Fields(changed)
	contents := make([]string, len(names))
	for i, name := range names {
		_, contents[i], _ = strings.Cut(c.rig.Read(name), "\n")
	}
	return func() error {
		return parallel.For(len(names), func(i int) error {
			path := c.rig.Path(names[i])
			return errors.Join(os.WriteFile(path+".tmp", []byte(contents[i]), 0o644), os.Rename(path+".tmp", path))
		})
	}
}

// indexRow opens a history in this process, where the heap can be counted.
func (c checkout) indexRow(files int) {
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the first only ages the pools of buffers
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	before := heap()
	h := history.New(history.Options{
		Home:     config.Home(c.TempDir()),
		Settings: config.DefaultHistory,
		Log:      slog.New(slog.DiscardHandler),
		Progress: func(context.Context, string) {},
	})
	defer h.Close()
	h.Observe(c.rig.Dir)
	c.must(h.CatchUp(c.expired, c.rig.Dir))
	c.must(h.CatchUp(c.expired, c.rig.Dir)) // by now the index has been saved, and that buffer is garbage
	c.report("History's memory for each file", "bytes", "", once(us, (heap()-before)/float64(files)))
}
