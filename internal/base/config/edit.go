package config

import (
	"errors"
	"io/fs"
	"os"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/base/splice"
	"github.com/deskrig/deskrig/internal/base/store"
)

// Edit changes the file for a person, keeping its comments and layout. Nothing
// is saved unless the result is a valid configuration.
func (f *File) Edit(change func(*splice.Document) (*splice.Document, error)) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	path, err := realpath.Resolve(f.path) // dotfile managers link it
	if err != nil {
		return err
	}
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	doc, err := splice.Parse(splice.TOML{}, string(data))
	if err != nil {
		return fault.New(fault.InvalidArgument, "%s cannot be edited (%w). Correct it, and save it as UTF-8.", f.path, err)
	}
	if doc, err = change(doc); err != nil {
		return err
	}
	edited := []byte(doc.String())
	if _, err := Parse(f.path, edited); err != nil {
		return err
	}
	return store.Replace(path, edited)
}
