package shell

import (
	"bytes"
	"crypto/rand"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

// Link is the private folder through which one shell gets its scripts and
// commands. It is safe for concurrent use.
type Link struct {
	dir, nonce string

	// pagers is the script that turns pagers off again after the rc files, and
	// pagerNames their variables.
	pagers, pagerNames string

	mu      sync.Mutex
	dialect *Dialect
	command *os.File
	staged  int
	flagged bool
	known   definitions
}

// NewLink returns a link through dir, which is the link's alone.
func NewLink(dir string, dialect *Dialect) *Link {
	return &Link{dir: dir, dialect: dialect, nonce: rand.Text()[:12]}
}

// Launch writes the scripts, and returns the arguments and environment with
// which the shell reads them, after the person's rc files if rc is set.
func (l *Link) Launch(env spawn.Env, rc bool) ([]string, spawn.Env, error) {
	for _, entry := range env {
		if name, off := strings.CutSuffix(entry, "=cat"); off && strings.HasSuffix(name, "PAGER") && syntax.ValidName(name) {
			l.pagers += "export " + entry + "\n"
			l.pagerNames += name + " "
		}
	}
	for name, script := range l.dialect.startup {
		if err := l.install(name, script, rc); err != nil {
			return nil, nil, err
		}
	}
	args, vars := l.dialect.launch(l.dir, env, rc)
	return args, env.WithAll(vars), l.install(l.dialect.hooks, l.dialect.hooks, rc)
}

// Adopt returns the line that installs the marks in a shell which has replaced
// the first one.
func (l *Link) Adopt(dialect *Dialect) (string, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.dialect, l.known = dialect, definitions{}
	return dialect.enter(dialect.load(filepath.Join(l.dir, dialect.hooks))), l.install(dialect.hooks, dialect.hooks, false)
}

func (l *Link) install(name, script string, rc bool) error {
	text, err := scripts.ReadFile(script)
	if err != nil {
		return err
	}
	flag := ""
	if rc {
		flag = "1"
	}
	shared, _ := scripts.ReadFile("staged.ps1")
	// A checkout on Windows may have changed the line ends.
	lines := strings.ReplaceAll(strings.Replace(string(text), "@STAGED@", string(shared), 1), "\r\n", "\n")
	if l.dialect.batch {
		lines = asBatch(lines)
	}
	return l.write(name, strings.NewReplacer(
		"@DIR@", l.dialect.quote(l.dir), "@NONCE@", l.nonce, "@RC@", flag, "@PAGERS@", l.pagers, "@PAGER_NAMES@", l.pagerNames, "@ESC@", "\x1b",
	).Replace(lines))
}

func (l *Link) write(name, text string) error {
	file, err := l.create(name)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.WriteString(text)
	return err
}

// create never follows a link, which a sandboxed shell could have left there.
func (l *Link) create(name string) (*os.File, error) {
	if err := os.MkdirAll(l.dir, 0o700); err != nil {
		return nil, err
	}
	if info, err := os.Lstat(l.dir); err != nil || !info.IsDir() {
		return nil, &os.PathError{Op: "use", Path: l.dir, Err: os.ErrPermission}
	}
	path := filepath.Join(l.dir, name)
	_ = os.Remove(path)
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

// Stage makes command the one that Trigger runs.
func (l *Link) Stage(command string) (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.dialect.batch {
		return l.write("command.cmd", asBatch(command))
	}
	// A command may have removed the file.
	if _, missing := os.Lstat(filepath.Join(l.dir, "command")); missing != nil || l.command == nil {
		_ = l.command.Close()
		if l.command, err = l.create("command"); err != nil {
			return err
		}
	}
	l.staged = max(l.staged, len(command))
	if _, err := l.command.WriteAt([]byte(command+"\n"), 0); err != nil {
		return err
	}
	if len(command) < l.staged {
		if err := l.command.Truncate(int64(len(command) + 1)); err != nil {
			return err
		}
	}
	l.staged = len(command)
	// Writing down every function takes milliseconds, so the shell is asked to
	// only after a command that may have defined one.
	if defines := l.mayDefine(command); defines != l.flagged {
		l.flagged = defines
		if defines {
			return l.write("defines", "1")
		}
		_ = os.Remove(filepath.Join(l.dir, "defines"))
	}
	return nil
}

// Trigger returns the keys that make the shell run the staged command. Line
// editors mangle tabs and "!", and the kernel cuts long lines, so the command
// travels in a file. Littered says that the editor may have read a terminal's answer.
func (l *Link) Trigger(littered bool) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	keys := l.dialect.enter(l.dialect.triggerLine())
	if littered {
		return l.dialect.wipe + keys
	}
	return keys
}

// Echo returns what the shell shows of those keys.
func (l *Link) Echo() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.dialect.triggerLine()
}

// Once stages a command, and returns the arguments with which a fresh shell runs it.
func (l *Link) Once(command string) ([]string, error) {
	d := l.dialect
	if err := l.Stage(command); err != nil || !d.Staged() {
		return []string{"-c", d.load(filepath.Join(l.dir, "command"))}, err
	}
	script := filepath.Join(l.dir, d.once)
	args := append(d.onceFlags, d.load(script))
	if d.batch {
		args = []string{"/d", "/c", "call", script}
	}
	return args, l.install(d.once, d.once, false)
}

// RCFile names the person's settings for this shell.
func (l *Link) RCFile() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.dialect.rcFile
}

// Close removes the folder.
func (l *Link) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.command.Close()
	_ = os.RemoveAll(l.dir)
}

// Event is what a mark announces.
type Event byte

// These are the letters of OSC 133, and two of our own. A prompt can also be
// printed as mere text, so its marks do not prove that a command has ended.
const (
	PromptStart Event = 'A'
	PromptEnd   Event = 'B'
	TypedStart  Event = 'C'
	StagedStart Event = 'R'
	End         Event = 'D'

	// PromptAfter is PromptStart in a shell that has no hook to send End.
	PromptAfter Event = 'P'
)

// Mark is a message from the shell's hooks.
type Mark struct {
	Event Event

	// Code and Dir come with End, and Code with PromptAfter.
	Code int
	Dir  string
}

// Mark reads an OSC's payload. Without this link's nonce it is only output.
func (l *Link) Mark(payload []byte) (Mark, bool) {
	if !bytes.HasPrefix(payload, []byte("133;")) {
		return Mark{}, false
	}
	fields := strings.SplitN(string(payload), ";", 5)
	if len(fields) < 3 || len(fields[1]) != 1 || fields[2] != l.nonce {
		return Mark{}, false
	}
	mark := Mark{Event: Event(fields[1][0])}
	if len(fields) == 5 {
		var err error
		if mark.Code, err = strconv.Atoi(fields[3]); err != nil {
			return Mark{}, false
		}
		mark.Dir = fields[4]
	}
	return mark, true
}
