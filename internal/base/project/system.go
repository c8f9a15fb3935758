package project

import (
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/base/realpath"
)

// Fit reports whether a folder may be taken for a project, to be written in and
// to have a history. No home folder is, nor one above it, nor one of the system
// or of an application. All paths are real.
func Fit(dir string, homes ...string) bool {
	holdsHome := slices.ContainsFunc(homes, func(home string) bool { return realpath.Within(dir, home) })
	if dir == "" || dir == filepath.Dir(dir) || holdsHome || OfApplication(dir) {
		return false
	}
	switch kindOf(runtime.GOOS, dir) {
	case topFolder:
		return false
	case systemFolder:
		inOddHome := slices.ContainsFunc(homes, func(home string) bool {
			return realpath.Within(home, dir) && kindOf(runtime.GOOS, home) == systemFolder
		})
		return inOddHome || IsRepository(dir) // such as /usr/people/ann/app and /etc/nixos
	}
	return true
}

// OfApplication reports whether a folder is one that a desktop application
// passes on to its servers only because it runs there: System32, or its own.
func OfApplication(dir string) bool {
	if kindOf(runtime.GOOS, dir) == launchFolder {
		return true
	}
	// The desktop clients are Electron programs, which may be unpacked anywhere.
	_, err := os.Lstat(filepath.Join(dir, "v8_context_snapshot.bin"))
	return err == nil
}

type folderKind int

const (
	ordinaryFolder folderKind = iota
	topFolder                 // holds other things than one project, even if it is a checkout
	systemFolder              // belongs to the system or a program, unless it is a checkout
	launchFolder              // where desktop applications run
)

// A place is a pattern for path.Match, in small letters and without a drive.
// Ending in "/", it also stands for all below it.
type place struct {
	patterns string
	kind     folderKind
}

// In each list, the first place that matches counts.
var (
	windowsPlaces = []place{
		{"/users/*/appdata/local/temp/*/|/windows/temp/*/", ordinaryFolder},
		{"/windows|/windows/system32/|/windows/syswow64/|/program files/windowsapps/", launchFolder},
		{"/|/users|/program files|/program files (x86)|/programdata|/users/*/appdata|/users/*/appdata/*", topFolder},
		{"/windows/|/program files/|/program files (x86)/|/programdata/|/users/*/appdata/", systemFolder},
	}
	macPlaces = []place{
		{"/users/*/library/mobile documents/*/|/users/*/library/cloudstorage/*/|/applications/mamp/htdocs/", ordinaryFolder},
		{"/applications/*.app/|/applications/*/*.app/|/users/*/applications/*.app/|/volumes/*/*.app/", launchFolder},
		{"/users|/volumes|/private|/private/etc|/private/var|/private/tmp|/opt/homebrew|/usr/local/homebrew", topFolder},
		{"/applications/|/library/|/system/|/private/etc/|/private/var/db/|/opt/homebrew/|/opt/local/", systemFolder},
		{"/users/*/library/|/users/*/applications/", systemFolder},
	}
	unixPlaces = []place{
		// Containers keep their code in /usr/src/app and the like, and FreeBSD its homes in /usr/home.
		{"/usr/src/*/|/usr/local/src/*/|/usr/app/|/usr/home/*/|/run/media/*/|/run/user/*/gvfs/*/|/dev/shm/*/", ordinaryFolder},
		{"/|/etc|/home|/media|/mnt|/opt|/srv|/usr|/usr/local|/var|/var/cache|/var/lib|/var/log", topFolder},
		{"/bin/|/boot/|/dev/|/etc/|/lib/|/lib32/|/lib64/|/nix/|/proc/|/run/|/sbin/|/snap/|/sys/|/usr/|/var/lib/flatpak/", systemFolder},
	}
)

func kindOf(system, dir string) folderKind {
	dir = strings.ToLower(dir)
	places := unixPlaces
	switch {
	case system == "windows":
		places = windowsPlaces
		dir = strings.ReplaceAll(dir, `\`, "/")
		if _, rest, hasDrive := strings.Cut(dir, ":"); hasDrive {
			dir = rest
		}
	case system == "darwin":
		places = slices.Concat(macPlaces, unixPlaces)
		dir = strings.TrimPrefix(dir, "/system/volumes/data") // the same folders, by their other name
	case strings.HasPrefix(dir, "/mnt/c/"): // Windows, as WSL mounts it
		return kindOf("windows", strings.TrimPrefix(dir, "/mnt/c"))
	}
	for _, each := range places {
		for pattern := range strings.SplitSeq(each.patterns, "|") {
			if matchesPlace(pattern, path.Clean("/"+dir)) {
				return each.kind
			}
		}
	}
	return ordinaryFolder
}

func matchesPlace(pattern, dir string) bool {
	if pattern != "/" && strings.HasSuffix(pattern, "/") {
		names := strings.Split(dir, "/")
		dir = strings.Join(names[:min(len(names), strings.Count(pattern, "/"))], "/") + "/"
	}
	matched, _ := path.Match(pattern, dir)
	return matched
}
