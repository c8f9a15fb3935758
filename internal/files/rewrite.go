package files

import (
	"bytes"
	"errors"
	"slices"

	"github.com/deskrig/deskrig/internal/base/nofollow"
	"github.com/deskrig/deskrig/internal/history"
)

// rewrite gives all the targets their fresh content, or none. The change has an
// entry for each, with the state before.
func rewrite(r *history.Recorder, change *history.Change, targets ...*target) (made Made, err error) {
	for i, t := range targets {
		entry := &change.Entries[i]
		entry.After, err = r.KeepNew(entry.Before, t.fresh)
		if err != nil {
			return Made{}, err
		}
	}
	for {
		durable := slices.ContainsFunc(targets, func(t *target) bool { return t.inPlace })
		made, err = record(r, change, durable, func() error { return commit(targets) })
		// A target that turns out to be written in place needs its record on the disk first.
		if !errors.Is(err, errInPlace) {
			return made, err
		}
	}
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
