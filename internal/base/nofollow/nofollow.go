// Package nofollow works on real paths, and refuses one in which a link has
// appeared since it was resolved. So the file that is used is the one that was
// judged. It knows nothing of what files hold.
package nofollow

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// Stat is os.Lstat for a path that a caller named.
func Stat(path string) (fs.FileInfo, error) {
	info, err := os.Lstat(path)
	if err != nil && fault.Is(err, fault.NotFound) {
		return nil, fault.New(fault.NotFound, "%s: %w. Check the path; dir_list shows what a folder holds.", path, errors.Unwrap(err))
	}
	return info, err
}

// Rename moves an entry. Unless replace is set, to must not exist.
func Rename(from, to string, replace bool) error {
	source, err := OpenFolder(filepath.Dir(from))
	if err != nil {
		return err
	}
	defer source.Close()
	destination := source
	if filepath.Dir(to) != filepath.Dir(from) {
		if destination, err = OpenFolder(filepath.Dir(to)); err != nil {
			return err
		}
		defer destination.Close()
	}
	return source.Move(filepath.Base(from), destination, filepath.Base(to), replace)
}

func errLinkAppeared(path string) error {
	return fault.New(fault.Conflict, "A link has appeared in %s since the path was checked, so it was left alone. Call again.", path)
}
