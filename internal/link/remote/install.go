package remote

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
)

// The scripts are one line each, with no quote or backslash that csh or fish,
// as the remote login shell, would read differently. Their answer follows a
// marker, since a login may print a banner.
const (
	answerMarker = "deskrig-answer:"
	probeScript  = `read -r input; echo; echo deskrig-answer:$(uname -s) $(uname -m) "$input"`
	uploadScript = `set -e; umask 077; d=$HOME/.deskrig/bin; mkdir -p "$d"; t=$d/upload.$$; ` +
		`tidy() { rm -f "$t"; }; trap tidy EXIT; trap exit HUP INT TERM PIPE; cat >"$t"; ` +
		`s=$(sha256sum <"$t" 2>/dev/null || shasum -a 256 <"$t"); ` +
		`case $s in "$1"*) ;; *) echo the copy has another checksum >&2; exit 1;; esac; ` +
		`chmod 700 "$t"; "$t" --version >/dev/null; ` +
		`mv -f "$t" "$d/deskrig"; echo; echo deskrig-answer:"$d/deskrig"`
)

// Platform is a system and a processor, as Go names them.
type Platform struct{ OS, Arch string }

func (p Platform) String() string { return p.OS + "/" + p.Arch }

// Installed is Deskrig on a host.
type Installed struct {
	Platform
	Path, SHA256 string
}

// Install copies Deskrig to a host, with a person at the terminal to answer
// ssh's questions. Source is a program, a release folder, or "" for this one.
func Install(ctx context.Context, settings config.Host, source string) (Installed, error) {
	answer, err := ask(ctx, settings, strings.NewReader("input\n"), probeScript)
	if err != nil {
		return Installed{}, fault.New(fault.Unavailable, "The host did not run sh (%w). Check that you can log in to it. On Windows, install Deskrig there yourself, and give its path with --program.", err)
	}
	answer, passesInput := strings.CutSuffix(answer, " input")
	if !passesInput {
		return Installed{}, fault.New(fault.InvalidArgument, "The command that reaches the host passes no input on. Give docker exec and kubectl exec -i, and do not give ssh -n.")
	}
	system, machine, _ := strings.Cut(strings.ToLower(answer), " ")
	if named, ok := map[string]string{"x86_64": "amd64", "aarch64": "arm64", "i686": "386", "armv6l": "arm", "armv7l": "arm"}[machine]; ok {
		machine = named
	}
	installed := Installed{Platform: Platform{OS: system, Arch: machine}}
	program, err := programFor(installed.Platform, source)
	if err != nil {
		return installed, err
	}
	sum := sha256.Sum256(program)
	installed.SHA256 = hex.EncodeToString(sum[:])
	if installed.Path, err = ask(ctx, settings, bytes.NewReader(program), uploadScript, "sh", installed.SHA256); err != nil {
		return installed, fault.New(fault.Unavailable, "Deskrig could not be installed there (%w). Check that the home folder has room and may hold programs, and that the program is built for %s.", err, installed.Platform)
	}
	return installed, nil
}

func programFor(platform Platform, source string) ([]byte, error) {
	if source == "" {
		if own := (Platform{OS: runtime.GOOS, Arch: runtime.GOARCH}); platform != own {
			return nil, fault.New(fault.InvalidArgument, "The host is %s, and this program is for %s. Give --binary: a deskrig built for the host, or a folder of release archives.", platform, own)
		}
		var err error
		if source, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	if info, err := os.Stat(source); err == nil && info.IsDir() {
		return fromRelease(os.DirFS(source), platform)
	}
	program, err := os.ReadFile(source)
	if err != nil {
		return nil, fault.From(err)
	}
	return program, nil
}

// ask runs a script on the host and returns its answer.
func ask(ctx context.Context, settings config.Host, input io.Reader, script string, args ...string) (string, error) {
	words, err := Command(settings, true, append([]string{"sh", "-c", script}, args...)...)
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, words[0], words[1:]...) // keeps the terminal, where ssh asks
	cmd.Stdin, cmd.Stderr = input, os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", err
	}
	_, answer, found := strings.Cut(string(out), "\n"+answerMarker)
	if !found {
		return "", fault.New(fault.Unavailable, "it gave no answer")
	}
	answer, _, _ = strings.Cut(answer, "\n")
	return strings.TrimSpace(answer), nil
}
