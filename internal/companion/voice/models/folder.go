package models

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// copyMade takes a part that another set-up made.
func copyMade(source, built string) error {
	m, err := readManifest(source)
	if err == nil {
		err = m.check(source, true)
	}
	for _, name := range append(slices.Collect(maps.Keys(m.Files)), manifestName) {
		if err == nil {
			err = copyFile(source, built, name)
		}
	}
	return err
}

// copyPublished takes a part's files as somebody downloaded them. A voice works
// without its rules for numbers.
func copyPublished(p part, source, fetched string) error {
	for _, name := range p.files {
		err := copyFile(source, fetched, name)
		if missing := errors.Is(err, fs.ErrNotExist); missing && filepath.Ext(name) != ".fst" {
			return fault.New(fault.NotFound, "%s has no %s. Add it, or leave out --from.", source, name)
		} else if err != nil && !missing {
			return err
		}
	}
	return nil
}

// copyFile follows links, of which the hub's own cache consists.
func copyFile(from, to, name string) error {
	source, err := os.Open(filepath.Join(from, name))
	if err != nil {
		return err
	}
	defer source.Close()
	if err := os.MkdirAll(filepath.Dir(filepath.Join(to, name)), 0o700); err != nil {
		return err
	}
	target, err := os.Create(filepath.Join(to, name))
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
