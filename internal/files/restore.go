package files

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/nofollow"
	"github.com/deskrig/deskrig/internal/base/parallel"
	"github.com/deskrig/deskrig/internal/history"
)

// restoration takes each of some entries from its Before to its After. It first
// writes all new content under temporary names, so that a full disk stops it while
// nothing has changed. Those names follow from the entries alone, so a second run
// finds what a crash has left.
type restoration struct {
	history *history.History

	// due are the entries to make, of all that the undo has.
	due, all []history.Entry

	// sources maps a path to the one whose file moves there, and leaving has those.
	sources map[string]string
	leaving map[string]bool

	// changing has the paths that are no folder before, or none after.
	changing map[string]bool

	// newFolders maps each folder that comes back to where it is built.
	newFolders map[string]string

	// steps go with due.
	steps []step

	// began is set once something has changed.
	began atomic.Bool
}

// step is how one path gets its content.
type step struct {
	// ready is the file that is to be renamed to it, and inPlace the one to write into.
	ready   string
	inPlace *target

	// isFresh says that the file was made anew, with its mode.
	isFresh bool
}

func newRestoration(h *history.History, due, all []history.Entry) *restoration {
	r := &restoration{
		history: h, due: due, all: all, steps: make([]step, len(due)),
		sources: history.Renames(all), leaving: map[string]bool{}, changing: map[string]bool{},
		newFolders: map[string]string{},
	}
	for _, e := range all {
		r.changing[e.Path] = e.Before.Kind != history.Folder || e.After.Kind != history.Folder
	}
	return r
}

// temp is in the nearest folder that is there throughout.
func (r *restoration) temp(path, suffix string) string {
	dir := filepath.Dir(path)
	for r.changing[dir] {
		dir = filepath.Dir(dir)
	}
	if dir == filepath.Dir(path) {
		return tempFor(path) + suffix
	}
	return tempFor(filepath.Join(dir, strconv.FormatUint(xxhash.Sum64String(path), 16))) + suffix
}

func (r *restoration) staged(path string) string { return r.temp(path, "") }
func (r *restoration) moving(path string) string { return r.temp(path, ".moving") }

func (r *restoration) run(ctx context.Context) (err error) {
	defer func() {
		if err != nil {
			r.removeStaged()
		}
	}()
	r.findMoves()
	if err := r.openFolders(); err != nil {
		return err
	}
	if err := r.stageFolders(); err != nil {
		return err
	}
	err = parallel.For(len(r.due), func(i int) error { return cmp.Or(ctx.Err(), r.stage(i)) })
	if err != nil {
		return err
	}
	r.began.Store(true)
	for _, phase := range []func() error{r.writeInPlace, r.takeAside, r.remove, r.putFoldersInPlace, r.putInPlace, r.setModes} {
		if err := phase(); err != nil {
			return err
		}
	}
	return nil
}

func (r *restoration) removeStaged() {
	r.removeStagedFolders()
	for _, e := range r.all {
		_ = nofollow.Remove(r.staged(e.Path))
	}
}

// findMoves looks for each file that only has to move: at its old path, or where a crash left it.
func (r *restoration) findMoves() {
	before := map[string]history.State{}
	for _, e := range r.due {
		before[e.Path] = e.Before
	}
	for i, e := range r.due {
		source := r.sources[e.Path]
		switch {
		case source == "" || !needsContent(e):
		case isVersion(r.moving(e.Path), e.After):
			r.steps[i].ready = r.moving(e.Path)
		case isVersion(r.moving(source), e.After):
			r.steps[i].ready = r.moving(source)
		case before[source].Version == e.After.Version:
			r.steps[i].ready = r.moving(source)
			r.leaving[source] = true
		}
	}
}

func isVersion(path string, s history.State) bool {
	info, err := os.Lstat(path)
	return err == nil && history.StateOf(info).Version == s.Version
}

func needsContent(e history.Entry) bool {
	return (e.After.Kind == history.File || e.After.Kind == history.Link) && !e.Before.SameContent(e.After)
}

// openFolders lets us into the folders whose mode is about to be set, or that go.
func (r *restoration) openFolders() error {
	for _, e := range r.due {
		if e.Before.Kind == history.Folder && e.Before.Mode&0o700 != 0o700 {
			r.began.Store(true)
			if err := changeMode(e.Path, e.Before.Mode|0o700); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *restoration) stage(i int) error {
	e, s := r.due[i], &r.steps[i]
	if s.ready != "" || !needsContent(e) {
		return checkStill(e)
	}
	if !e.After.Held() {
		return fault.New(fault.NotFound, "%s cannot come back: %s.", e.Path, e.After.Gap)
	}
	content, err := r.history.Open(e.After)
	if err != nil {
		return fault.New(fault.From(err).Code, "%s cannot come back: %w", e.Path, err)
	}
	if e.Before.Kind == history.File && e.After.Kind == history.File && !r.leaving[e.Path] {
		s.ready = r.staged(e.Path)
		return r.stageOver(e, s, content)
	}
	if err := checkStill(e); err != nil {
		return err
	}
	temp, comesWithFolder := r.inNewFolder(e.Path)
	if !comesWithFolder {
		temp = r.staged(e.Path)
		s.ready = temp
	}
	s.isFresh = true
	if e.After.Kind == history.Link {
		target, _ := io.ReadAll(content) // it is in memory
		_ = nofollow.Remove(temp)
		return nofollow.Symlink(string(target), temp)
	}
	return writeTemp(temp, e.Path, 0o600, content, func(file *os.File) error {
		// Only root may give a file away, and some file systems have no modes.
		_ = file.Chown(int(e.After.UID), int(e.After.GID))
		_ = file.Chmod(e.After.Mode)
		return nil
	})
}

// stageOver is for a file that is there, whose owner, attributes and other names stay.
func (r *restoration) stageOver(e history.Entry, s *step, content io.Reader) error {
	t, err := openTarget(e.Path)
	if err != nil {
		return err
	}
	defer t.file.Close()
	if history.StateOf(t.info).Version != e.Before.Version {
		return errChangedJustNow(e.Path)
	}
	// If another file's name was put here, writing into it would change that file.
	t.inPlace = e.Skip > 0 || (t.inPlace && e.Before.MayShareInode(e.After))
	if !t.inPlace {
		err = t.note(writeTemp(s.ready, e.Path, 0o600, content, t.standIn))
	}
	if t.inPlace {
		*s = step{inPlace: t}
		return nil
	}
	return err
}

// checkStill fails if a file is no longer the one that was planned with.
func checkStill(e history.Entry) error {
	if e.Before.Version != 0 && !isVersion(e.Path, e.Before) {
		return errChangedJustNow(e.Path)
	}
	return nil
}

// writeInPlace comes first, since it may still need space.
func (r *restoration) writeInPlace() error {
	var written []fs.FileInfo
	for i, e := range r.due {
		t := r.steps[i].inPlace
		if t == nil || slices.ContainsFunc(written, func(other fs.FileInfo) bool { return os.SameFile(other, t.info) }) {
			continue
		}
		content, err := r.history.Open(e.After)
		if err != nil {
			return err
		}
		if t.info.Mode()&0o200 == 0 && changeMode(e.Path, t.info.Mode()|0o200) == nil {
			r.due[i].Before.Mode |= 0o200
			t.info, err = os.Lstat(e.Path)
		}
		if err == nil {
			err = t.overwrite(e.Skip, content, e.After.Size)
		}
		if err != nil {
			return err
		}
		if identityOf(t.info).links > 1 {
			written = append(written, t.info)
		}
	}
	return nil
}

func (r *restoration) takeAside() error {
	for source := range r.leaving {
		if err := nofollow.Rename(source, r.moving(source), true); err != nil {
			return err
		}
	}
	return nil
}

// remove takes the files first, and then each folder after those in it.
func (r *restoration) remove() error {
	err := parallel.For(len(r.due), func(i int) error {
		e := r.due[i]
		isFile := e.Before.Kind == history.File || e.Before.Kind == history.Link
		if !isFile || r.leaving[e.Path] || e.After.Kind == e.Before.Kind {
			return nil
		}
		if err := checkStill(e); err != nil {
			return err
		}
		return nofollow.Remove(e.Path)
	})
	for _, e := range slices.Backward(r.due) {
		if err == nil && e.Before.Kind == history.Folder && e.After.Kind != history.Folder {
			err = nofollow.RemoveDir(e.Path)
		}
	}
	return err
}

func (r *restoration) putInPlace() error {
	return parallel.For(len(r.due), func(i int) error {
		e, ready := r.due[i], r.steps[i].ready
		replaces := e.Before.Kind == e.After.Kind && !r.leaving[e.Path]
		switch {
		case ready == "":
			return nil
		case !replaces:
			return relocate(context.Background(), ready, e.Path)
		}
		if err := checkStill(e); err != nil {
			return err
		}
		err := nofollow.Rename(ready, e.Path, true)
		if nofollow.CrossesDevices(err) && nofollow.Remove(e.Path) == nil {
			return relocate(context.Background(), ready, e.Path)
		}
		return err
	})
}

// setModes closes a folder only after all that is in it.
func (r *restoration) setModes() error {
	for i, e := range slices.Backward(r.due) {
		isNewFile := r.steps[i].isFresh && e.Before.Kind != history.File
		isRight := e.Before.Kind == history.File && e.Before.Mode == e.After.Mode && r.sources[e.Path] == ""
		if e.After.Kind == history.Absent || e.After.Kind == history.Link || isNewFile || isRight {
			continue
		}
		if err := changeMode(e.Path, e.After.Mode); err != nil && !needsContent(e) && e.Before.Kind == e.After.Kind {
			return err
		}
	}
	return nil
}

// changeMode also works on what its mode keeps us from opening.
func changeMode(path string, mode fs.FileMode) error {
	info, err := nofollow.Stat(path)
	if err != nil {
		return err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		return errChangedJustNow(path)
	}
	return os.Chmod(path, mode)
}
