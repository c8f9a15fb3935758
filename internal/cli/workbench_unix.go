//go:build unix

package cli

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

// become replaces this process, so that the agent gets the terminal's signals
// and job control as if it had been typed. Input, if any, is its standard input.
func become(words []string, env spawn.Env, input string) error {
	if input != "" {
		file, err := os.CreateTemp("", "prompt")
		if err != nil {
			return err
		}
		_, err = file.WriteAt([]byte(input), 0)
		if err := errors.Join(err, os.Remove(file.Name()), unix.Dup2(int(file.Fd()), 0)); err != nil {
			return err
		}
	}
	return syscall.Exec(words[0], words, env)
}

// browse does not wait, since the opener may be the browser itself.
func browse(env spawn.Env, url string) error {
	if runtime.GOOS == "darwin" {
		// Every user can see a command line, and the address is as good as a shell.
		cmd := exec.Command("/usr/bin/osascript")
		cmd.Stdin = strings.NewReader("open location " + strconv.Quote(url))
		return cmd.Run()
	}
	if cmp.Or(env.Get("DISPLAY"), env.Get("WAYLAND_DISPLAY"), env.Get("BROWSER")) == "" {
		return errors.New("there is no desktop here. From another machine, forward the same port with ssh -L")
	}
	path, err := env.LookPath("", "xdg-open")
	if err != nil {
		return err
	}
	cmd := exec.Command(path, url)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd.Start()
}
