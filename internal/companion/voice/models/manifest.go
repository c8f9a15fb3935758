package models

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/deskrig/deskrig/internal/base/fault"
)

const (
	manifestName   = "deskrig.json"
	manifestFormat = 1
)

// manifest lists a part's files as set-up left them. Its own time says when
// the part was last chosen.
type manifest struct {
	Format int             `json:"format"`
	Files  map[string]fact `json:"files"`

	// Wheel is the one that the part came from, if it is known.
	Wheel string `json:"wheel,omitempty"`
}

type fact struct {
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

func digest(h hash.Hash, path string) (string, int64, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", 0, err
	}
	defer file.Close()
	size, err := io.Copy(h, file)
	return hex.EncodeToString(h.Sum(nil)), size, err
}

func writeManifest(dir, wheel string) error {
	m := manifest{Format: manifestFormat, Files: map[string]fact{}, Wheel: wheel}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || name == manifestName {
			return err
		}
		sum, size, err := digest(sha256.New(), filepath.Join(dir, name))
		m.Files[name] = fact{size, sum}
		return err
	})
	if err != nil {
		return err
	}
	data, _ := json.Marshal(m)
	return os.WriteFile(filepath.Join(dir, manifestName), data, 0o600)
}

// readManifest gives NOT_FOUND for a folder that no set-up made.
func readManifest(dir string) (m manifest, err error) {
	data, err := os.ReadFile(filepath.Join(dir, manifestName))
	if errors.Is(err, fs.ErrNotExist) {
		return m, fault.New(fault.NotFound, "%s is not installed. Run `deskrig voice setup`.", dir)
	}
	valid := err == nil && json.Unmarshal(data, &m) == nil && m.Format == manifestFormat
	for name := range m.Files {
		valid = valid && filepath.IsLocal(name)
	}
	if !valid {
		return manifest{}, damaged(filepath.Join(dir, manifestName), "unreadable")
	}
	return m, nil
}

// foreign reports whether a part was made for another system or release.
func (m manifest) foreign(p part) bool { return m.Wheel != "" && m.Wheel != p.wheel.name }

// check is the manifest's check, for an installed part.
func (s Store) check(name string, content bool) error {
	m, err := readManifest(s.path(name))
	if err != nil {
		return err
	}
	if p, _ := lookUp(name); m.foreign(p) {
		return damaged(s.path(name), "for another system or release")
	}
	return m.check(s.path(name), content)
}

// check compares the files' sizes, which is quick, or else their content.
func (m manifest) check(dir string, content bool) error {
	for name, want := range m.Files {
		path := filepath.Join(dir, name)
		info, err := os.Stat(path)
		if err != nil {
			return damaged(path, "missing")
		}
		sum := want.SHA256
		if content {
			sum, _, _ = digest(sha256.New(), path)
		}
		if info.Size() != want.Size || sum != want.SHA256 {
			return damaged(path, "corrupt")
		}
	}
	return nil
}

func damaged(path, how string) error {
	return fault.New(fault.Unavailable, "%s is %s. Run `deskrig voice setup` to repair it.", path, how)
}
