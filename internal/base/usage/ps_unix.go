//go:build unix

package usage

import (
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

// listByPS is the table on macOS, where only ps may see the use of other users'
// processes. It builds on Linux too, so that tests compare it with /proc.
func listByPS(ctx context.Context, pids []int) ([]Process, error) {
	// In the C locale ps escapes each byte of a name that is not ASCII.
	env := spawn.Env{"PATH=/bin:/usr/bin", "LC_CTYPE=C.UTF-8"}
	if runtime.GOOS == "darwin" {
		env = env.With("LC_CTYPE", "en_US.UTF-8")
	}
	out, err := env.Command(ctx, "ps", "-Aww", "-opid=", "-oppid=", "-ostate=", "-orss=", "-otime=", "-oetime=", "-ocomm=").Output()
	if err != nil {
		return nil, fault.New(fault.Unavailable, "The processes cannot be listed (%w). Check that /bin/ps runs.", err)
	}
	var found []Process
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		if len(fields) < 7 || fields[2][0] == 'Z' {
			continue
		}
		p := Process{Name: filepath.Base(strings.Join(fields[6:], " ")), CPU: clock(fields[4]), Age: clock(fields[5])}
		p.PID, _ = strconv.Atoi(fields[0])
		p.Parent, _ = strconv.Atoi(fields[1])
		kilobytes, _ := strconv.ParseUint(fields[3], 10, 64)
		if p.Memory = kilobytes << 10; pids == nil || slices.Contains(pids, p.PID) {
			found = append(found, p)
		}
	}
	return found, nil
}

// clock reads [[days-]hours:]minutes:seconds, whose seconds may have a fraction.
func clock(text string) (total time.Duration) {
	parts := strings.FieldsFunc(text, func(r rune) bool { return r == ':' || r == '-' })
	slices.Reverse(parts)
	for i, unit := range []time.Duration{time.Second, time.Minute, time.Hour, 24 * time.Hour} {
		if i < len(parts) {
			count, _ := strconv.ParseFloat(parts[i], 64)
			total += time.Duration(count * float64(unit))
		}
	}
	return total
}
