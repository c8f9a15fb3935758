package spawn

import (
	"context"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// HelperVariable is set for a program from Command. It tells one that Deskrig
// runs for itself from the processes of a session.
const HelperVariable = "DESKRIG_HELPER"

// LookPath finds a program on e's PATH. A name with a folder in it is taken
// relative to dir.
func (e Env) LookPath(dir, name string) (string, error) {
	if name != filepath.Base(name) {
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		path, err := exec.LookPath(name)
		if err != nil {
			return "", fault.New(fault.NotFound, "%s is not a program that can be run. Check its path and mode.", name)
		}
		return path, nil
	}
	for _, folder := range filepath.SplitList(e.Get("PATH")) {
		// A relative entry would let a checked-out project supply the program.
		if !filepath.IsAbs(folder) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			return path, nil
		}
	}
	return "", fault.New(fault.NotFound, "%s is not on PATH. Install it, or give its full path.", name)
}

// Command prepares a short-lived program, found on e's PATH and run with e.
// A missing program is the error of Start. When ctx ends, the program's
// process group is killed.
func (e Env) Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	path, err := e.LookPath("", name)
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Err = err
	cmd.Path, cmd.Args, cmd.Env = e.With(HelperVariable, "1").AsCaller(cmd.Path, cmd.Args)
	// A child that keeps the output pipe open must not hold Wait for ever.
	cmd.WaitDelay = 200 * time.Millisecond
	isolate(cmd)
	return cmd
}
