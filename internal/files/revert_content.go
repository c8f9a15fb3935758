package files

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/history"
)

func (r *reversal) checkContent(step history.Step) (happened bool, err error) {
	file, info, err := openRegular(step.Path, os.O_RDONLY)
	if absent(err) || fault.Is(err, fault.IsDirectory) {
		return false, errChangedSince(step.Path)
	} else if err != nil {
		return false, err
	}
	defer file.Close()
	if r.Aside > 0 && !present(r.shelf.place(0)) && r.unsure {
		return false, nil
	}
	if info.Size() >= step.At+step.Length {
		sum := xxhash.New()
		if _, err := io.Copy(sum, io.NewSectionReader(file, step.SumFrom, info.Size())); err != nil || sum.Sum64() == step.Sum {
			return true, err
		}
	}
	switch {
	case r.unsure && len(step.New) == 0:
		// Unless the old bytes are there, the swap was made and later work followed.
		if there, err := readRange(file, step.At, step.At+int64(len(step.Old))); err != nil || bytes.Equal(there, step.Old) {
			return false, err
		}
	case r.unsure && info.Size() >= step.At:
		old, done, err := r.oldContent(step)
		if err != nil {
			return false, err
		}
		defer done()
		if mixes(io.NewSectionReader(file, step.At, info.Size()), old, step.New) {
			return true, nil
		}
	}
	return false, errChangedSince(step.Path)
}

// mixes reports whether every byte of now is the old one or the new one for its
// place, or a hole: that is a write cut short, and nobody's later work.
func mixes(now, old io.Reader, fresh []byte) bool {
	a, b := bufio.NewReader(now), bufio.NewReader(old)
	for i := 0; ; i++ {
		have, err := a.ReadByte()
		was, oldErr := b.ReadByte()
		if err != nil {
			return errors.Is(err, io.EOF) && (oldErr != nil || i >= len(fresh))
		}
		if (oldErr != nil || have != was) && (i >= len(fresh) || have != fresh[i] && have != 0) {
			return false
		}
	}
}

func (r *reversal) oldContent(step history.Step) (content *io.SectionReader, done func(), err error) {
	if r.Aside == 0 {
		return io.NewSectionReader(bytes.NewReader(step.Old), 0, int64(len(step.Old))), func() {}, nil
	}
	file, err := os.Open(r.shelf.place(0))
	return io.NewSectionReader(file, 0, r.Aside), func() { file.Close() }, err
}

// revertContent leaves the file with a new time, so that builds see the change.
func (r *reversal) revertContent(step history.Step) error {
	t, err := openTarget(step.Path)
	if err != nil {
		return err
	}
	file, info := t.file, t.info
	defer r.retired.release(t)
	old, done, err := r.oldContent(step)
	if err != nil {
		return err
	}
	defer done()
	if len(step.New) == 0 && step.SumFrom == 0 {
		after := io.NewSectionReader(file, step.At+step.Length, info.Size())
		err = t.swap(io.MultiReader(io.NewSectionReader(file, 0, step.At), old, after))
		if !errors.Is(err, errInPlace) {
			return err
		}
		if r.Aside == 0 {
			rest, err := readRange(file, step.At+step.Length, info.Size())
			if err != nil {
				return err
			}
			rest = slices.Concat(step.Old, rest)
			old = io.NewSectionReader(bytes.NewReader(rest), 0, int64(len(rest)))
		}
	}
	return t.overwrite(step.At, old, old.Size())
}
