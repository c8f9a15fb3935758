// Package realpath tells where a path really lands, and whether that is
// inside a folder. It knows nothing of policy or of what the path is used for.
package realpath

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/deskrig/deskrig/internal/base/fault"
)

const (
	separator = string(filepath.Separator)

	// maxLinks is the most that any of the kernels follows in one path.
	maxLinks = 63

	// maxLength is the longest path that Windows takes; the others take less.
	maxLength = 32_767
)

// Resolve returns the place that opening or creating an absolute path would
// touch. Every link is followed, dangling ones too, and the part that does not
// exist yet is kept. Do not clean the path first: "link/.." is the parent of
// the link's target.
func Resolve(path string) (string, error) {
	if len(path) > maxLength {
		return "", &fs.PathError{Op: "resolve", Path: path[:64] + "…", Err: syscall.ENAMETOOLONG}
	}
	if !filepath.IsAbs(path) || strings.ContainsRune(path, 0) {
		return "", fault.New(fault.InvalidArgument, "%q is not a usable path. Give an absolute one, without NUL characters.", path)
	}
	if filepath.Clean(path) == path && linkless(path) {
		return path, nil
	}
	real, rest := splitRoot(asRead(path))
	for links := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, separator)
		next := filepath.Join(real, name)
		if name == "" || name == "." || name == ".." {
			real = next
			continue
		}
		// Whatever stops this, from "not a link" to "no permission", leaves
		// nothing to follow: the kernel would stop at the same place.
		target, err := os.Readlink(next)
		if err != nil {
			real = next
			continue
		}
		if links++; links > maxLinks {
			return "", &fs.PathError{Op: "resolve", Path: path, Err: syscall.ELOOP}
		}
		if filepath.IsAbs(target) {
			real, target = splitRoot(target)
		} else if strings.HasPrefix(target, separator) {
			real, _ = splitRoot(real)
		}
		rest = target + separator + rest
	}
	return onDisk(real), nil
}

// Entry is Resolve for what removes or renames: if the last name is a link, it
// returns the link's own place.
func Entry(path string) (string, error) {
	dir, name := filepath.Split(strings.TrimRight(asRead(path), separator))
	if dir == "" || name == "." || name == ".." || strings.ContainsRune(name, 0) {
		return Resolve(path)
	}
	dir, err := Resolve(dir)
	if err != nil {
		return "", err
	}
	entry := filepath.Join(dir, name)
	if _, err := os.Readlink(entry); err == nil {
		return entry, nil
	}
	return onDisk(entry), nil
}

// Within reports whether path is root or lies below it. Both must be real.
func Within(root, path string) bool { return within(Key(root), Key(path), separator) }

// Key returns one spelling for all that name the same real path on this
// system: Windows and macOS ignore letter case.
func Key(path string) string { return key(path) }

func within(root, path, separator string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(root, separator))
	return ok && root != "" && (rest == "" || strings.HasPrefix(rest, separator))
}

func splitRoot(path string) (root, rest string) {
	volume := filepath.VolumeName(path)
	return volume + separator, path[len(volume):]
}

// windowsKey is here, not in the Windows file, so that every system tests it.
func windowsKey(path string) string {
	return strings.ToUpper(withoutDevicePrefix(strings.ReplaceAll(path, "/", `\`)))
}

func withoutDevicePrefix(path string) string {
	if share, ok := strings.CutPrefix(path, `\\?\UNC\`); ok {
		return `\\` + share
	}
	if drive, ok := strings.CutPrefix(path, `\\?\`); ok && len(drive) > 1 && drive[1] == ':' {
		return drive
	}
	return path
}

// Common returns the deepest path that holds all of some real ones, as far as they
// are on one drive. It passes over empty ones.
func Common(paths []string) (common string) {
	for _, path := range paths {
		common = cmp.Or(common, path)
		for path != "" && !Within(common, path) && common != filepath.Dir(common) {
			common = filepath.Dir(common)
		}
	}
	return common
}
