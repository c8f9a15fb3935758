//go:build unix

package spawn

import (
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"syscall"
)

// launcher is the first argument with which this program takes on a caller's traits, and
// then becomes another. Go runs nothing of ours between fork and exec, and a umask
// belongs to all the threads of a process.
const launcher = "as-caller"

// A command waits for the launcher, so it goes ahead of main.
func init() {
	if len(os.Args) > 3 && os.Args[1] == launcher {
		fmt.Fprintf(os.Stderr, "deskrig: %s: %v\n", os.Args[2], launch(os.Args[2], os.Args[3:]))
		os.Exit(126) // a shell's code for a program that it cannot run
	}
}

func launch(path string, words []string) error {
	env := Env(os.Environ())
	wanted := env.traits()
	runtime.LockOSThread() // on Linux, a nice value belongs to a thread
	syscall.Umask(int(wanted.umask))
	_ = syscall.Setpriority(syscall.PRIO_PROCESS, 0, wanted.nice) // only root may lower it
	return syscall.Exec(path, words, env.Variables())
}

func readTraits() traits {
	umask := syscall.Umask(0o077)
	syscall.Umask(umask)
	nice, err := syscall.Getpriority(syscall.PRIO_PROCESS, 0)
	switch {
	case err != nil:
		nice = 0
	case runtime.GOOS == "linux": // its system call never returns a negative number
		nice = 20 - nice
	}
	return traits{umask: fs.FileMode(umask), nice: nice}
}

// Own returns this process's environment, which also carries its umask and nice value.
func Own() Env { return Env(os.Environ()).With(traitsVariable, ownTraitsText) }

// AsCaller returns what to start so that a program has the umask and the nice value that
// e carries. That is the program itself if they are this process's too.
func (e Env) AsCaller(path string, words []string) (string, []string, Env) {
	if e.traits() == ownTraits {
		return path, words, e.Variables()
	}
	self := "/proc/self/exe" // which outlasts an upgrade
	if runtime.GOOS != "linux" {
		self, _ = os.Executable()
	}
	return self, append([]string{"deskrig", launcher, path}, words...), e
}
