//go:build unix

package ports

import (
	"context"
	"errors"
	"net/netip"
	"os/exec"
	"strconv"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

// lsofListeners is the table on macOS, whose own has no public interface. It
// builds on Linux too, so that tests compare it with the kernel's.
func lsofListeners(ctx context.Context) ([]socket, error) {
	env := spawn.Env{"PATH=/usr/sbin:/usr/bin", "LC_ALL=C"}
	out, err := env.Command(ctx, "lsof", "-nPw", "-iTCP", "-sTCP:LISTEN", "-Fptn").Output()
	// lsof exits with 1 when nothing listens.
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 1) {
		return nil, fault.New(fault.Unavailable, "The ports cannot be listed (%w). Check that /usr/sbin/lsof runs.", err)
	}
	var sockets []socket
	var pid uint64
	var wildcard string
	for line := range strings.Lines(string(out)) {
		value := strings.TrimSpace(line[1:])
		switch line[0] {
		case 'p':
			pid, _ = strconv.ParseUint(value, 10, 32)
		case 't':
			if wildcard = "0.0.0.0"; value == "IPv6" {
				wildcard = "[::]"
			}
		case 'n':
			if local, err := netip.ParseAddrPort(strings.Replace(value, "*", wildcard, 1)); err == nil {
				sockets = append(sockets, socket{local: local, listening: true, key: uint32(pid)})
			}
		}
	}
	return sockets, nil
}
