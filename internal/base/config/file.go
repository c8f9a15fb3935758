package config

import (
	"errors"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
)

const (
	maxFileSize = 1 << 20

	// settleTime covers the coarsest file timestamps: a second save within
	// one tick can leave size and time unchanged.
	settleTime = 2 * time.Second
)

// File is the user's config.toml, read again whenever it changes.
type File struct {
	path string

	mu      sync.Mutex
	settled fs.FileInfo
	data    string
	current *Config
	err     error
}

// Open returns the config file of a home folder. The file need not exist.
func Open(home Home) *File {
	return &File{path: home.Path("config.toml"), current: Default()}
}

// Path is where the file is, or would be.
func (f *File) Path() string { return f.path }

// Get returns the current configuration, which must not be modified. The same
// pointer is returned until the file changes. While the file is broken, it
// returns the last good configuration and the error.
func (f *File) Get() (*Config, error) {
	info, err := os.Stat(f.path)
	f.mu.Lock()
	defer f.mu.Unlock()
	var data []byte
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return f.current, fault.From(err)
	case f.settled != nil && os.SameFile(info, f.settled) && info.Size() == f.settled.Size() && info.ModTime().Equal(f.settled.ModTime()):
		return f.current, f.err
	case !info.Mode().IsRegular() || info.Size() > maxFileSize:
		return f.current, fault.New(fault.InvalidArgument, "%s must be a text file of at most 1 MiB. Move it away.", f.path)
	default:
		if data, err = os.ReadFile(f.path); err != nil {
			return f.current, fault.From(err)
		}
	}
	f.settled = nil
	if info != nil && time.Since(info.ModTime()) > settleTime {
		f.settled = info
	}
	if string(data) != f.data {
		f.data = string(data)
		var parsed *Config
		if parsed, f.err = Parse(f.path, data); f.err == nil {
			f.current = parsed
		}
	}
	return f.current, f.err
}

// Last returns what Get last returned, without a look at the disk. It is for
// the later steps of a call, which began with Get.
func (f *File) Last() *Config {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.current
}

// Broken reports whether the file could not be parsed when it was last read.
func (f *File) Broken() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.err != nil
}
