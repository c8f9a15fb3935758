// Package projectfile reads the small files that say how a project runs: stack
// files, env files and manifests. It knows nothing of what they hold.
package projectfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/deskrig/deskrig/internal/base/charset"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/nofollow"
	"github.com/deskrig/deskrig/internal/base/realpath"
)

const maxSize = 1 << 20

// Reader serves one call. It reads each file once, so that all parts of a plan
// see the same text. Its zero value is ready to use.
type Reader struct {
	// Guarded, if set, names the real paths that need consent to be read.
	Guarded func(path string) bool

	// Rehearsal says that nobody may be asked, so no guarded file is read.
	Rehearsal bool

	// Required are the real paths given out by Require, for the policy to judge.
	Required []string

	files map[string]content
}

type content struct {
	data []byte
	err  error
}

// Require reads a file that the caller or the stack has named, and returns its
// real path. In a rehearsal, a guarded one counts as empty.
func (r *Reader) Require(path string) (real string, data []byte, err error) {
	real, err = realpath.Resolve(path)
	if err != nil || (r.Rehearsal && r.isGuarded(real)) {
		return real, nil, err
	}
	r.Required = append(r.Required, real)
	data, err = r.read(real)
	return real, data, err
}

// Text returns a file that may be there, as UTF-8. One that is missing, too
// large or guarded is "".
func (r *Reader) Text(dir, name string) string {
	real, found := locate(dir, name)
	if !found || r.isGuarded(real) {
		return ""
	}
	data, _ := r.read(real)
	return charset.Text(data)
}

// ForProgram is Text for a file that the program to be started reads itself. It
// may be guarded, so its content must go to that program alone.
func (r *Reader) ForProgram(dir, name string) []byte {
	real, found := locate(dir, name)
	if !found {
		return nil
	}
	data, _ := r.read(real)
	return data
}

func locate(dir, name string) (real string, found bool) {
	if !Exists(dir, name) {
		return "", false
	}
	real, err := realpath.Resolve(filepath.Join(dir, name))
	return real, err == nil
}

func (r *Reader) isGuarded(real string) bool { return r.Guarded != nil && r.Guarded(real) }

func (r *Reader) read(real string) ([]byte, error) {
	known, isKnown := r.files[real]
	if !isKnown {
		known.data, known.err = readSmall(real)
		if r.files == nil {
			r.files = map[string]content{}
		}
		r.files[real] = known
	}
	return known.data, known.err
}

func readSmall(path string) ([]byte, error) {
	// Opening a pipe would otherwise wait for its writer.
	file, err := nofollow.Open(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New(fault.NotFound, "%s does not exist. Correct the path, or create the file.", path)
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, fault.New(fault.InvalidArgument, "%s is not a plain file. Name one that is.", path)
	}
	data, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if len(data) > maxSize {
		return nil, fault.New(fault.TooLarge, "%s is over 1 MiB. Check that it is the right file.", path)
	}
	return data, err
}

// Exists reports whether there is an entry at a path, given in parts.
func Exists(parts ...string) bool {
	_, err := os.Lstat(filepath.Join(parts...))
	return err == nil
}

// First returns the first of these names that exists in a folder, or "".
func First(dir string, names ...string) string {
	for _, name := range names {
		if Exists(dir, name) {
			return name
		}
	}
	return ""
}

// Upward returns dir and the folders above it, as far as top. A dir outside top
// stands alone.
func Upward(dir, top string) []string {
	dirs := []string{dir}
	for parent := filepath.Dir(dir); parent != dir && realpath.Within(top, parent); parent = filepath.Dir(dir) {
		dir = parent
		dirs = append(dirs, dir)
	}
	return dirs
}
