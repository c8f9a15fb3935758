// Package store keeps Deskrig's small state files: private JSON with a format
// version, replaced whole or not at all. It knows nothing of what they hold.
package store

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// Header is embedded in the struct that a file holds.
type Header struct {
	Version int `json:"version"`
}

func (h *Header) header() *Header { return h }

// Document is a pointer to a struct that embeds Header.
type Document interface{ header() *Header }

// File is a state file in one version of its format.
type File struct {
	Path    string
	Version int

	// NoSync skips the wait for the disk, for what a power cut makes useless anyway.
	NoSync bool
}

// Read fills in a document, and leaves it alone if there is no file. A file
// that it cannot read is an error, so that nothing is saved over it.
func (f File) Read(into Document) (found bool, err error) {
	data, err := os.ReadFile(f.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	err = json.Unmarshal(data, into)
	version := into.header().Version
	if version > f.Version {
		return false, fault.New(fault.Unavailable, "%s has format %d, from a newer Deskrig. Upgrade, or delete the file.", f.Path, version)
	}
	if err != nil || version != f.Version {
		return false, fault.New(fault.Unavailable, "%s is damaged. Delete it to start afresh.", f.Path)
	}
	return true, nil
}

// Write replaces the file, and makes its folder if need be.
func (f File) Write(document Document) error {
	document.header().Version = f.Version
	data, err := json.Marshal(document)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o700); err != nil {
		return err
	}
	return replace(f.Path, data, !f.NoSync)
}

// Value is a File that holds one value, under "data".
type Value[T any] File

type envelope[T any] struct {
	Header
	Data T `json:"data"`
}

// Read returns the zero value if there is no file.
func (v Value[T]) Read() (T, error) {
	var stored envelope[T]
	_, err := File(v).Read(&stored)
	return stored.Data, err
}

// Write replaces the file.
func (v Value[T]) Write(value T) error { return File(v).Write(&envelope[T]{Data: value}) }

// Replace gives a private file new bytes, whole or not at all.
func Replace(path string, data []byte) error { return replace(path, data, true) }

func replace(path string, data []byte, sync bool) error {
	temp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	if err == nil && sync {
		err = temp.Sync()
	}
	err = cmp.Or(err, temp.Close())
	if err == nil {
		err = Rename(temp.Name(), path)
	}
	if err != nil {
		os.Remove(temp.Name())
	}
	return err
}
