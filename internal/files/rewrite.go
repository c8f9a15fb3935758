package files

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/deskrig/deskrig/internal/base/nofollow"
	"github.com/deskrig/deskrig/internal/history"
)

// rewrite gives all the targets their fresh content, or none, as one change. If
// change.Aside is set there is one target, whose old content is copied to the store.
func (e *Editor) rewrite(change *history.Change, targets ...*target) error {
	for {
		change.Steps = nil
		for _, t := range targets {
			change.Steps = append(change.Steps, t.step())
		}
		durable := slices.ContainsFunc(targets, func(t *target) bool { return t.inPlace })
		err := e.record(change, durable, func() error {
			if err := e.shelveContent(change, targets[0].file); err != nil {
				return err
			}
			return commit(targets)
		})
		if change.State == history.Failed {
			e.history.Release(change)
		}
		// A target that turns out to be written in place needs a fuller record.
		if change.State != history.Failed || !errors.Is(err, errInPlace) {
			return err
		}
	}
}

func (t *target) step() history.Step {
	step := history.Step{Kind: history.Rewrote, Path: t.path, Length: int64(len(t.fresh)), Sum: xxhash.Sum64(t.fresh)}
	if t.inPlace {
		step.Old, step.New = t.old, t.fresh
		return step
	}
	// A swap leaves the file old or new, so only what differs need be kept.
	start, end := commonEnds(t.old, t.fresh)
	step.At, step.Length, step.Old = int64(start), int64(len(t.fresh)-start-end), t.old[start:len(t.old)-end]
	return step
}

// commit writes every new file before it replaces any, so that a full disk or a
// protected file stops it while there is nothing to take back.
func commit(targets []*target) (err error) {
	for _, t := range targets {
		var failed error
		if t.inPlace {
			failed = checkWritable(t.path)
		} else {
			failed = t.stage(bytes.NewReader(t.fresh))
		}
		if failed != nil {
			if err = failed; !errors.Is(err, errInPlace) {
				break
			}
		}
	}
	// A file that grows in place is the only one that still needs space.
	grows := func(t *target) bool { return t.inPlace && int64(len(t.fresh)) > t.info.Size() }
	targets = slices.Concat(
		slices.DeleteFunc(slices.Clone(targets), func(t *target) bool { return !grows(t) }),
		slices.DeleteFunc(slices.Clone(targets), grows))
	done := 0
	for err == nil && done < len(targets) {
		if t := targets[done]; t.inPlace {
			err = t.overwrite(0, bytes.NewReader(t.fresh), int64(len(t.fresh)))
		} else {
			err = t.switchOver()
		}
		if err == nil {
			done++
		}
	}
	if err == nil {
		return nil
	}
	for _, t := range targets[done:] {
		_ = nofollow.Remove(tempFor(t.path))
	}
	for _, t := range targets[:done] {
		if t.replace(t.old) != nil {
			err = halfDone{err}
		}
	}
	return err
}

func (e *Editor) shelveContent(change *history.Change, old *os.File) error {
	if change.Aside == 0 {
		return nil
	}
	shelf, err := e.openShelf(change)
	if err == nil {
		err = writeBeside(shelf.place(0), 0o600, io.NewSectionReader(old, 0, change.Aside), (*os.File).Sync)
	}
	if err != nil {
		return err
	}
	return putInPlace(shelf.place(0), false)
}

// commonEnds measures the bytes that start both a and b, and those that end both.
func commonEnds(a, b []byte) (start, end int) {
	most := min(len(a), len(b))
	for _, step := range [...]int{4096, 64, 1} {
		for start+step <= most && bytes.Equal(a[start:start+step], b[start:start+step]) {
			start += step
		}
	}
	for _, step := range [...]int{4096, 64, 1} {
		for start+end+step <= most && bytes.Equal(a[len(a)-end-step:len(a)-end], b[len(b)-end-step:len(b)-end]) {
			end += step
		}
	}
	return start, end
}
