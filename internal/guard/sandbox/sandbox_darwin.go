package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const sandboxExec = "/usr/bin/sandbox-exec"

// Check returns why the sandbox cannot be enforced here, or nil.
func Check() error {
	if _, err := os.Stat(sandboxExec); err != nil {
		return unenforceable(sandboxExec + " is missing")
	}
	return nil
}

// Holds is always false, since the profile keeps confined processes from the
// socket.
func Holds(int) bool { return false }

// wrap passes paths as parameters, so that none is read as part of the
// profile. Of the profile's rules, the last that matches wins.
func wrap(rules Rules, words []string) ([]string, error) {
	args := []string{sandboxExec}
	var profile strings.Builder
	add := func(rule string, paths ...string) {
		for _, path := range paths {
			if path != "" {
				name := fmt.Sprint("P", len(args))
				args = append(args, "-D", name+"="+path)
				fmt.Fprintf(&profile, rule+"\n", fmt.Sprintf("(subpath (param %q))", name))
			}
		}
	}
	profile.WriteString(`(version 1)
(allow default)
(deny file-write*)
(deny appleevent-send lsopen job-creation)
(allow file-write* (literal "/dev/null" "/dev/zero" "/dev/tty" "/dev/ptmx" "/dev/dtracehelper") (subpath "/dev/fd") (regex #"^/dev/ttys[0-9]+$"))
`)
	add("(allow file-write* %s)", rules.Temp, "/private/tmp")
	add("(deny file-write* %s)", rules.Fenced)
	add("(allow file-write* %s)", slices.DeleteFunc(rules.Writable, func(dir string) bool { return dir == rules.Temp })...)
	// The system keeps a user's caches beside their temp folder.
	if strings.HasPrefix(rules.Temp, "/private/var/folders/") {
		add("(allow file-write* %s)", filepath.Join(filepath.Dir(rules.Temp), "C"))
	}
	add("(deny file-write* %s)", rules.ReadOnly...)
	add("(deny file-write* file-read-data %s)", rules.Hidden)
	add("(allow file-write* file-read-data %s)", rules.Own...)
	add("(deny network-outbound (remote unix-socket %s))", append(rules.Sockets, rules.Hidden)...)
	return append(append(args, "-p", profile.String(), "--"), words...), nil
}
