package workspace

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
)

// Record is a small JSON file with a format version, replaced whole.
type Record[T any] struct {
	Path    string
	Version int
}

type envelope[T any] struct {
	Version int `json:"version"`
	Data    T   `json:"data"`
}

// Read returns the zero value if there is no file. A file that it cannot read
// is an error, so that nothing is saved over it.
func (r Record[T]) Read() (T, error) {
	var stored envelope[T]
	data, err := os.ReadFile(r.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return stored.Data, nil
	}
	if err != nil {
		return stored.Data, err
	}
	err = json.Unmarshal(data, &stored)
	switch {
	case stored.Version > r.Version:
		err = fault.New(fault.Unavailable, "%s has format %d, from a newer Deskrig. Upgrade, or delete the file.", r.Path, stored.Version)
	case err != nil || stored.Version != r.Version:
		err = fault.New(fault.Unavailable, "%s is damaged. Delete it to start afresh.", r.Path)
	}
	return stored.Data, err
}

// Write replaces the file, which is private to the user.
func (r Record[T]) Write(value T) error {
	data, err := json.Marshal(envelope[T]{r.Version, value})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(r.Path), 0o700); err != nil {
		return err
	}
	return config.WriteState(r.Path, data)
}
