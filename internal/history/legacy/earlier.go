package legacy

import (
	"bytes"
	"encoding/binary"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/history/linediff"
)

// maxDigested is the size past which a step's Sum goes by a file's size and time.
const maxDigested = 64 << 20

// Earlier is what stood at a path before a change. With no field but Path, that is nothing.
type Earlier struct {
	Path string

	// Like is where the file, link or folder is now: in the project if it Moves, or else on a shelf.
	Like  string
	Moves bool

	// Folder is the step that removed one.
	Folder *Step

	// Content gives the old bytes of the file that is there, after the first Skip.
	Content func() (io.ReadCloser, error)
	Skip    int64
}

// reversal works out what stood before a change, from its last step to its first.
type reversal struct {
	*Change
	shelf   string
	earlier map[string]Earlier

	// shelved has where the folders are that went to the shelf with their files in them.
	shelved map[string]string
}

// Earlier returns what stood at each path of a change. It fails with CONFLICT if
// one is no longer as the change left it. Of a change that was cut short, it
// leaves out the steps that were not made.
func (s Store) Earlier(c *Change) ([]Earlier, error) {
	r := reversal{Change: c, shelf: s.shelf(c.ID), earlier: map[string]Earlier{}, shelved: map[string]string{}}
	for i, step := range slices.Backward(c.Steps) {
		if err := r.takeBack(step, filepath.Join(r.shelf, strconv.Itoa(i))); err != nil {
			return nil, err
		}
	}
	return slices.SortedFunc(maps.Values(r.earlier), func(a, b Earlier) int { return strings.Compare(a.Path, b.Path) }), nil
}

func (r *reversal) takeBack(step Step, aside string) error {
	switch step.Kind {
	case AddedDir:
		r.earlier[step.Path] = Earlier{Path: step.Path}
		return nil
	case RemovedDir:
		if info, err := os.Lstat(step.Path); err == nil && !info.IsDir() {
			return errChangedSince(step.Path)
		} else if err != nil {
			r.earlier[step.Path] = Earlier{Path: step.Path, Folder: &step}
		}
		if present(aside) {
			r.shelved[step.Path] = aside
		}
		return nil
	case Removed:
		return r.takeBackRemoval(step, aside)
	case Rewrote:
		return r.takeBackContent(step)
	}
	return r.takeBackArrival(step)
}

func (r *reversal) takeBackRemoval(step Step, aside string) error {
	if folder, whole := r.shelved[filepath.Dir(step.Path)]; whole {
		aside = filepath.Join(folder, filepath.Base(step.Path))
	}
	if !present(aside) {
		return nil
	}
	if _, vacated := r.earlier[step.Path]; present(step.Path) && !vacated {
		return errChangedSince(step.Path)
	}
	return walk(aside, func(path string, _ fs.FileInfo) error {
		to := step.Path + path[len(aside):]
		r.earlier[to] = Earlier{Path: to, Like: path}
		return nil
	})
}

// takeBackArrival is for what was added or moved.
func (r *reversal) takeBackArrival(step Step) error {
	intact := present(step.Path)
	if intact && (step.Kind == Added || step.Sum != 0) {
		sum, err := digest(step.Path)
		if err != nil {
			return err
		}
		intact = sum == step.Sum
	}
	taken := step.Kind == Moved && present(step.From) && realpath.Key(step.From) != realpath.Key(step.Path)
	switch {
	case intact && !taken:
	case r.State == Begun && (taken || step.Kind == Added):
		return nil
	case taken:
		return errChangedSince(step.From)
	default:
		return errChangedSince(step.Path)
	}
	return walk(step.Path, func(path string, _ fs.FileInfo) error {
		r.earlier[path] = Earlier{Path: path}
		if step.Kind == Moved {
			from := step.From + path[len(step.Path):]
			r.earlier[from] = Earlier{Path: from, Like: path, Moves: true}
		}
		return nil
	})
}

func (r *reversal) takeBackContent(step Step) error {
	info, err := os.Lstat(step.Path)
	if err != nil || !info.Mode().IsRegular() {
		return errChangedSince(step.Path)
	}
	aside := filepath.Join(r.shelf, "0")
	if r.Aside > 0 && r.State == Begun && !present(aside) {
		return nil
	}
	file, err := os.Open(step.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	sum := xxhash.New()
	if _, err := io.Copy(sum, io.NewSectionReader(file, step.SumFrom, info.Size())); err != nil {
		return err
	}
	end := step.At + step.Length
	if info.Size() < end || sum.Sum64() != step.Sum {
		there := make([]byte, min(max(0, info.Size()-step.At), int64(max(len(step.Old), len(step.New))+1)))
		_, _ = file.ReadAt(there, step.At) // what is not read does not match
		switch {
		case r.State == Begun && len(step.New) == 0 && bytes.HasPrefix(there, step.Old):
			return nil // the new file never took the old one's place
		case r.State != Begun || len(step.New) == 0 || !linediff.Mixes(there, step.Old, step.New):
			return errChangedSince(step.Path)
		}
		end = info.Size()
	}
	content := func() (io.ReadCloser, error) { return splice(step, end) }
	if r.Aside > 0 {
		content = func() (io.ReadCloser, error) { return os.Open(aside) }
	}
	r.earlier[step.Path] = Earlier{Path: step.Path, Content: content, Skip: step.SumFrom}
	return nil
}

// splice reads a file with a step's old bytes in place of those from its offset up to end.
func splice(step Step, end int64) (io.ReadCloser, error) {
	file, err := os.Open(step.Path)
	if err != nil {
		return nil, err
	}
	start := io.NewSectionReader(file, step.SumFrom, step.At-step.SumFrom)
	rest := io.NewSectionReader(file, end, math.MaxInt64-end)
	return struct {
		io.Reader
		io.Closer
	}{io.MultiReader(start, bytes.NewReader(step.Old), rest), file}, nil
}

// digest is the Sum of a step that added or moved something.
func digest(root string) (uint64, error) {
	sum := xxhash.New()
	err := walk(root, func(path string, info fs.FileInfo) error {
		if path != root || !info.Mode().IsRegular() {
			kind := map[fs.FileMode]string{0: "file", fs.ModeDir: "folder", fs.ModeSymlink: "link"}[info.Mode().Type()]
			target, _ := os.Readlink(path)
			_, _ = sum.WriteString(path[len(root):] + "\x00" + kind + target + "\x00")
		}
		switch {
		case !info.Mode().IsRegular():
			return nil
		case info.Size() > maxDigested:
			return binary.Write(sum, binary.LittleEndian, [2]int64{info.Size(), info.ModTime().UnixNano()})
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(sum, file)
		return err
	})
	return sum.Sum64(), err
}

func walk(root string, visit func(path string, info fs.FileInfo) error) error {
	return filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		return visit(path, info)
	})
}

func present(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func errChangedSince(path string) error {
	return fault.New(fault.Conflict,
		"%s has changed since, and an earlier Deskrig kept too little to merge, so nothing was put back. Undo the later change first.", path)
}
