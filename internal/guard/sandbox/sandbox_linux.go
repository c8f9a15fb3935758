package sandbox

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/deskrig/deskrig/internal/base/realpath"
)

// mark is the hard RLIMIT_RSS of every confined process. The kernel has long
// ignored that limit, but children inherit it and cannot raise it, so it tells
// them apart on kernels that let them reach our socket. RLIMIT_LOCKS is
// taken: it tells which session a process belongs to.
const mark = 1 << 40

// Check returns why the sandbox cannot be enforced here, or nil.
func Check() error {
	switch abi, _ := ll.LandlockGetABIVersion(); {
	case abi < 1:
		return unenforceable("it needs Linux 5.13 or later, with Landlock turned on")
	case abi < truncateABI && runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64":
		return unenforceable("on this processor it needs Linux 6.2 or later")
	}
	return nil
}

// Holds reports whether a process is in a sandbox that this one is not in.
func Holds(pid int) bool {
	var own, other unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_RSS, &own) != nil || own.Max <= mark {
		return false
	}
	// One that has gone may have left its connection to a child.
	err := unix.Prlimit(pid, unix.RLIMIT_RSS, nil, &other)
	return err == unix.ESRCH || err == nil && other.Max <= mark
}

func wrap(rules Rules, words []string) ([]string, error) {
	abi, _ := ll.LandlockGetABIVersion()
	return wrapFor(abi, rules, words)
}

// order is what the launcher is told.
type order struct {
	Rules
	ABI int `json:"abi"`
}

// wrapFor goes through a launcher. A restricted thread of this process could
// fork for less, but its child would share its Landlock domain, and so could
// read this process's memory through that thread.
func wrapFor(abi int, rules Rules, words []string) ([]string, error) {
	encoded, err := json.Marshal(order{rules, abi})
	// Not the program's path, which may lie in a folder that they can write.
	return append([]string{"/proc/" + strconv.Itoa(os.Getpid()) + "/exe", launcher, string(encoded)}, words...), err
}

// launcher is the first argument with which this program confines another.
const launcher = "confine"

// Every confined command waits for the launcher, so it goes ahead of main, and
// of the packages that are initialised after this one.
func init() {
	if len(os.Args) > 1 && os.Args[1] == launcher {
		fmt.Fprintln(os.Stderr, "deskrig:", launch(os.Args[2:]))
		os.Exit(126) // a shell's code for a program that it cannot run
	}
}

// launch confines this process and replaces it with a program. Its arguments
// are those that wrap put after launcher.
func launch(args []string) error {
	var rules order
	if len(args) < 2 || json.Unmarshal([]byte(args[0]), &rules) != nil {
		return fmt.Errorf("%s is for Deskrig's own use", launcher)
	}
	program, err := exec.LookPath(args[1])
	if err != nil {
		return err
	}
	protected := append(slices.Clone(rules.ReadOnly), rules.Hidden)
	if slices.ContainsFunc(append(protected, rules.Fenced), func(path string) bool { return realpath.Within(rules.Temp, path) }) {
		// No file can be made in a folder that has a protected one below it.
		dir := filepath.Join(rules.Temp, "deskrig-sandbox-"+strconv.Itoa(os.Getuid()))
		if err := os.MkdirAll(dir, 0o700); err == nil {
			os.Setenv("TMPDIR", dir)
		}
	}
	runtime.LockOSThread() // all of this belongs to the thread that calls exec
	if err := unix.Setrlimit(unix.RLIMIT_RSS, &unix.Rlimit{Cur: mark, Max: mark}); err != nil && err != unix.EPERM {
		return err
	}
	// Root could otherwise raise the mark. Others lack the right to drop it.
	_ = unix.Prctl(unix.PR_CAPBSET_DROP, unix.CAP_SYS_RESOURCE, 0, 0, 0)
	if err := restrict(&rules, protected); err != nil {
		return unenforceable(err.Error())
	}
	return unix.Exec(program, args[1:], os.Environ())
}
