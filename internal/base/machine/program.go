package machine

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

const (
	// versionTimeout leaves room for a cold JVM or a version manager's shim.
	versionTimeout = 3 * time.Second
	maxVersionText = 4 << 10
)

// Program is what was found out about one name.
type Program struct {
	Name    string `json:"name"`
	Found   bool   `json:"found"`
	Path    string `json:"path,omitempty"`
	Version string `json:"version,omitempty"`

	// Note says why a program that was found has no version.
	Note string `json:"note,omitempty"`

	// Query is the command that prints the version, or nil if none may run.
	Query []string `json:"-"`
}

// Common returns the usual developer programs that are on PATH. It runs none.
func Common(env spawn.Env) []Program {
	found := []Program{}
	for name := range strings.FieldsSeq("git node npm pnpm yarn bun deno python3 python uv go cargo java dotnet ruby php gcc make docker kubectl") {
		if path, err := env.LookPath("", name); err == nil {
			found = append(found, Program{Name: name, Found: true, Path: path})
		}
	}
	return found
}

// Locate finds a program on PATH, and chooses how to ask for its version. The
// caller has no say in the arguments, nor can it name a file off PATH.
func Locate(env spawn.Env, name string) (Program, error) {
	if name == "" || len(name) > 100 || strings.ContainsAny(name, "/\\: \t\r\n\x00;|&$<>`'\"") {
		return Program{}, fault.New(fault.InvalidArgument, "%.100q is not a program's name. Give a bare name such as \"node\", without a folder or arguments.", name)
	}
	p := Program{Name: name}
	if p.Path, _ = env.LookPath("", name); p.Path == "" {
		return p, nil
	}
	p.Found = true
	if args := versionArguments(p.Path); args != "" {
		p.Query = append([]string{p.Path}, strings.Fields(args)...)
	} else {
		p.Note = "Not run: a system command may act whatever its arguments."
	}
	return p, nil
}

func versionArguments(path string) string {
	switch strings.TrimSuffix(strings.ToLower(filepath.Base(path)), ".exe") {
	case "go", "zig", "openssl", "helm", "hugo", "caddy":
		return "version"
	case "kubectl":
		return "version --client"
	case "java", "javac", "kotlin", "ffmpeg", "ffprobe", "xcodebuild":
		return "-version"
	case "ssh", "tmux":
		return "-V"
	case "nginx", "lua", "luajit":
		return "-v"
	case "mysqld", "php-fpm":
		return "--version"
	case "shutdown", "reboot", "halt", "poweroff", "logoff", "init", "telinit", "killall5":
		return ""
	}
	if folder := strings.ToLower(filepath.Base(filepath.Dir(path))); folder == "sbin" || folder == "system32" {
		return ""
	}
	return "--version"
}

// AskVersion runs words, which are Query or a sandboxed form of it, and fills
// in Version or Note.
func (p *Program) AskVersion(ctx context.Context, env spawn.Env, dir string, words []string) {
	ctx, cancel := context.WithTimeout(ctx, versionTimeout)
	defer cancel()
	var out firstBytes
	cmd := env.Command(ctx, words[0], words[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &out, &out
	err := cmd.Run()
	if cmd.Process != nil && errors.Is(err, exec.ErrWaitDelay) {
		err = nil
		_ = cmd.Cancel() // it left a child behind
	}
	switch {
	case err != nil && ctx.Err() != nil:
		p.Note = fmt.Sprintf("It timed out: no version within %v.", versionTimeout)
	case err != nil:
		p.Note = fmt.Sprintf("Asking for its version failed: %v.", err)
	default:
		if p.Version = versionIn(string(out.data)); p.Version == "" {
			p.Note = "It printed no version."
		}
	}
}

var versionPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\d+(\.\d+)+([a-z]\d*\b|-(alpha|beta|rc|pre|dev)[.\d]*)?`)
})

func versionIn(output string) string {
	for line := range strings.Lines(output) {
		if lower := strings.ToLower(line); !strings.Contains(lower, "warn") && !strings.HasPrefix(lower, "picked up ") {
			if version := versionPattern().FindString(line); version != "" {
				return version
			}
		}
	}
	return ""
}

// firstBytes keeps the start of what is written to it.
type firstBytes struct{ data []byte }

func (f *firstBytes) Write(p []byte) (int, error) {
	f.data = append(f.data, p[:min(len(p), maxVersionText-len(f.data))]...)
	return len(p), nil
}
