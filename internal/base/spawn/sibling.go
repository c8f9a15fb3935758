package spawn

import (
	"os"
	"path/filepath"
)

// FindSibling finds a program that is installed together with this one: beside
// it, or else on e's PATH.
func (e Env) FindSibling(name string) (string, error) {
	if self, err := os.Executable(); err == nil {
		if path, err := e.LookPath("", filepath.Join(filepath.Dir(self), name)); err == nil {
			return path, nil
		}
	}
	return e.LookPath("", name)
}
