package shell

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

// Integration is the tie to one shell: a private folder through which it gets its
// scripts and commands, and the nonce of its marks. It is safe for concurrent use.
type Integration struct {
	// History, if set before Launch, leaves the person's shell history on.
	History bool

	dir, nonce string
	system     system

	// pagers is the script that turns pagers off again after the rc files, and
	// pagerNames their variables.
	pagers, pagerNames string

	mu            sync.Mutex
	dialect       *Dialect
	command       *os.File
	stagedSize    int
	dumpRequested bool
	known         definitions

	// revision counts the changes to what State returns.
	revision int
}

// NewIntegration returns one that works through dir, which it alone uses.
func NewIntegration(dir string, dialect *Dialect) *Integration {
	return &Integration{dir: dir, dialect: dialect, nonce: rand.Text()[:12], system: thisSystem()}
}

// Launch writes the scripts, and returns the arguments and environment with
// which the shell reads them, after the person's rc files if rc is set.
func (in *Integration) Launch(env spawn.Env, rc bool) ([]string, spawn.Env, error) {
	for _, entry := range env {
		if name, off := strings.CutSuffix(entry, "=cat"); off && strings.HasSuffix(name, "PAGER") && syntax.ValidName(name) {
			in.pagers += "export " + entry + "\n"
			in.pagerNames += name + " "
		}
	}
	for name, script := range in.dialect.startup {
		if err := in.install(name, script, rc); err != nil {
			return nil, nil, err
		}
	}
	if err := in.install(in.dialect.hooks, in.dialect.hooks, rc); err != nil {
		return nil, nil, err
	}
	// Without the pipe the hooks read an empty file, and do not wait.
	makeFIFO(filepath.Join(in.dir, "flushed"))
	args, vars := in.dialect.launch(in.dir, env, rc)
	return args, env.WithAll(vars), nil
}

// Flushed answers a Flush mark.
func (in *Integration) Flushed() { writeFIFO(filepath.Join(in.dir, "flushed"), "\n") }

// Adopt returns the line that installs the marks in a shell which has replaced
// the first one.
func (in *Integration) Adopt(dialect *Dialect) (string, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.dialect = dialect
	in.known = definitions{}
	in.revision++
	return dialect.enter(dialect.load(filepath.Join(in.dir, dialect.hooks))), in.install(dialect.hooks, dialect.hooks, false)
}

func (in *Integration) install(name, script string, rc bool) error {
	text, err := readScript(script)
	if err != nil {
		return err
	}
	if in.dialect.batch {
		text = asBatch(text)
	}
	return in.write(name, strings.NewReplacer(
		"@DIR@", in.dialect.quote(in.dir),
		"@NONCE@", in.nonce,
		"@RC@", flag(rc),
		"@HISTORY@", flag(in.History),
		"@PROFILE@", flag(rc && in.system.loginTerminals),
		"@WINDOWS@", flag(in.system.windows),
		"@LATE_PAINT@", flag(in.system.paintsLate()),
		"@PAGERS@", in.pagers,
		"@PAGER_NAMES@", in.pagerNames,
		"@ESC@", "\x1b",
	).Replace(text))
}

// readScript returns a script, with the one that its "@INCLUDE name@" names put in.
func readScript(name string) (string, error) {
	data, err := scripts.ReadFile(name)
	// A checkout on Windows may have changed the line ends.
	text := strings.ReplaceAll(string(data), "\r\n", "\n")
	before, rest, includes := strings.Cut(text, "@INCLUDE ")
	if !includes {
		return text, err
	}
	other, after, _ := strings.Cut(rest, "@")
	included, err := readScript(other)
	return before + included + after, err
}

// flag is a condition as the scripts test it.
func flag(on bool) string {
	if on {
		return "1"
	}
	return ""
}

func (in *Integration) write(name, text string) error {
	file, err := in.create(name)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.WriteString(text)
	return err
}

// create never follows a link, which a sandboxed shell could have left there.
func (in *Integration) create(name string) (*os.File, error) {
	if err := os.MkdirAll(in.dir, 0o700); err != nil {
		return nil, err
	}
	if info, err := os.Lstat(in.dir); err != nil || !info.IsDir() {
		return nil, &os.PathError{Op: "use", Path: in.dir, Err: os.ErrPermission}
	}
	path := filepath.Join(in.dir, name)
	_ = os.Remove(path)
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

// Stage makes command the one that Trigger runs.
func (in *Integration) Stage(command string) (err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.dialect.batch {
		return in.write("command.cmd", asBatch(command))
	}
	// A command may have removed the file.
	if _, missing := os.Lstat(filepath.Join(in.dir, "command")); missing != nil || in.command == nil {
		_ = in.command.Close()
		in.command, err = in.create("command")
		if err != nil {
			return err
		}
	}
	in.stagedSize = max(in.stagedSize, len(command))
	if _, err := in.command.WriteAt([]byte(command+"\n"), 0); err != nil {
		return err
	}
	if len(command) < in.stagedSize {
		if err := in.command.Truncate(int64(len(command) + 1)); err != nil {
			return err
		}
	}
	in.stagedSize = len(command)
	// Writing down every function takes milliseconds, so the shell is asked to
	// only after a command that may have defined one.
	if defines := in.mayDefine(command); defines != in.dumpRequested {
		in.dumpRequested = defines
		if defines {
			return in.write("defines", "1")
		}
		_ = os.Remove(filepath.Join(in.dir, "defines"))
	}
	return nil
}

// Trigger returns the keys that make the shell run the staged command. Line
// editors mangle tabs and "!", and the kernel cuts long lines, so the command
// travels in a file. With strayReplies, the editor may have read a terminal's answer.
func (in *Integration) Trigger(strayReplies, lineEditor bool) string {
	in.mu.Lock()
	defer in.mu.Unlock()
	if lineEditor && in.dialect.triggerKey != "" {
		return in.dialect.triggerKey
	}
	keys := in.dialect.enter(in.dialect.triggerLine())
	if in.History && in.dialect.pastes {
		keys = " " + keys // fish drops the space from the start of a paste
	}
	if strayReplies {
		return in.dialect.wipe + keys
	}
	return keys
}

// Echo returns what the shell shows of those keys.
func (in *Integration) Echo() string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.dialect.triggerLine()
}

// RCFile names the person's settings for this shell.
func (in *Integration) RCFile() string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.dialect.rcFile
}

// Close removes the folder.
func (in *Integration) Close() {
	in.mu.Lock()
	defer in.mu.Unlock()
	_ = in.command.Close()
	_ = os.RemoveAll(in.dir)
}
