package config

import (
	"os"
	"path/filepath"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// Home is the folder that holds a user's state.
type Home string

// FindHome returns $DESKRIG_HOME, or else ~/.deskrig. It does not depend on
// XDG variables, because some clients do not pass them on.
func FindHome() (Home, error) {
	dir := os.Getenv("DESKRIG_HOME")
	if dir == "" {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", fault.New(fault.Unavailable, "There is no home folder (%w). Set HOME or DESKRIG_HOME.", err)
		}
		dir = filepath.Join(user, ".deskrig")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return Home(dir), Home(dir).checkOwner()
}

// Path names something inside the home folder.
func (h Home) Path(parts ...string) string {
	return filepath.Join(string(h), filepath.Join(parts...))
}

// Create makes the folder if it is missing, and keeps it private to the user.
func (h Home) Create() error {
	if err := h.checkOwner(); err != nil {
		return err
	}
	err := os.MkdirAll(string(h), 0o700)
	if err == nil {
		err = os.Chmod(string(h), 0o700)
	}
	if err != nil {
		return fault.New(fault.Unavailable, "Deskrig cannot keep its state in %s (%w). Set DESKRIG_HOME to a folder of your own.", h, err)
	}
	return nil
}
