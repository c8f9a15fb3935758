package spawn

import (
	"os"
	"path/filepath"
)

// FindSibling finds a program that is installed together with this one: beside
// it, or else on e's PATH.
func (e Env) FindSibling(name string) (string, error) {
	self, _ := os.Executable()
	return e.findBeside(self, name)
}

// findBeside resolves the program's links, which os.Executable leaves in on macOS and Windows.
func (e Env) findBeside(program, name string) (string, error) {
	real, _ := filepath.EvalSymlinks(program)
	for _, each := range []string{real, program} {
		if path, err := e.LookPath("", filepath.Join(filepath.Dir(each), name)); filepath.IsAbs(each) && err == nil {
			return path, nil
		}
	}
	return e.LookPath("", name)
}
