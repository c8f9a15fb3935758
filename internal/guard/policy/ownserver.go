package policy

import (
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/deskrig/deskrig/internal/guard/policy/command"
	"github.com/deskrig/deskrig/internal/services/projectfile"
)

// Servers tells which project Deskrig started a server for. "" is none.
type Servers interface {
	ProjectOnPort(port int) string
	ProjectOfProcess(pid int) string
}

// stopsOwnServer reports whether a command that stops a server is sure to reach one that
// Deskrig started for the caller's project, which process_stop would end unasked too.
func (j *judge) stopsOwnServer(run *command.Run) bool {
	servers, args := j.policy.Servers, run.Words[1:]
	if servers == nil || run.Dir == "" || slices.ContainsFunc(args, func(word string) bool { return !command.Known(word) }) {
		return false
	}
	owner := ""
	switch run.Program {
	case "redis-cli", "valkey-cli":
		host, port := cmp.Or(valueOf(args, "-h"), "localhost"), cmp.Or(valueOf(args, "-p"), "6379")
		if text := valueOf(args, "-u"); text != "" {
			address, err := url.Parse(text)
			if err != nil || valueOf(args, "-h", "-p") != "" {
				return false
			}
			host, port = address.Hostname(), cmp.Or(address.Port(), "6379")
		}
		if slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, host) && valueOf(args, "-s", "--cluster") == "" {
			owner = servers.ProjectOnPort(number(port))
		}
	case "mysqladmin":
		// With "localhost" it takes a socket file, whatever the port.
		if valueOf(args, "-h", "--host") == "127.0.0.1" {
			owner = servers.ProjectOnPort(number(valueOf(args, "-P", "--port")))
		}
	case "pg_ctl":
		if !slices.Contains(args, "kill") { // which signals any process
			owner = servers.ProjectOfProcess(pidIn(run.Dir, valueOf(args, "-D", "--pgdata"), "postmaster.pid"))
		}
	case "mongod":
		owner = servers.ProjectOfProcess(pidIn(run.Dir, valueOf(args, "--dbpath"), "mongod.lock"))
	}
	return owner != "" && owner == j.caller.Project
}

// valueOf returns the value of the last of these flags, or "".
func valueOf(args []string, flags ...string) (value string) {
	for i, word := range args {
		name, joined, isJoined := strings.Cut(word, "=")
		switch {
		case isJoined && slices.Contains(flags, name):
			value = joined
		case slices.Contains(flags, word) && i+1 < len(args):
			value = args[i+1]
		case len(word) > 2 && slices.Contains(flags, word[:2]):
			value = word[2:]
		}
	}
	return value
}

// pidIn returns the number on the first line of a file in a server's data folder, or 0.
func pidIn(dir, data, name string) int {
	if data == "" {
		return 0
	}
	if !filepath.IsAbs(data) {
		data = filepath.Join(dir, data)
	}
	line, _, _ := strings.Cut(new(projectfile.Reader).Text(data, name), "\n")
	return number(line)
}

func number(text string) int {
	n, _ := strconv.Atoi(strings.TrimSpace(text))
	return n
}
