// Package version tells which build of Deskrig is running.
package version

import (
	"os"
	"runtime/debug"
	"strings"
	"time"
)

// stamped is set by the release build, with -ldflags -X.
var stamped string

// String returns the release's number, or "dev".
func String() string {
	if stamped != "" {
		return stamped
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "dev"
}

// Installed returns when the running program's file was written. It orders
// builds that have no release number too.
func Installed() time.Time {
	path, err := os.Executable()
	if err != nil {
		return time.Time{}
	}
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
