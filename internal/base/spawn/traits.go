package spawn

import (
	"fmt"
	"io/fs"
	"os"
)

// traitsVariable carries a caller's traits in its Env, so that they go wherever that
// does. No program is given it.
const (
	traitsVariable = "DESKRIG_CALLER"
	traitsFormat   = "umask=%o,nice=%d"
)

// traits are what a child inherits beside its environment.
type traits struct {
	umask fs.FileMode
	nice  int
}

// traits returns this process's own for an environment that carries none.
func (e Env) traits() traits {
	text := e.Get(traitsVariable)
	if text == ownTraitsText || text == "" {
		return ownTraits
	}
	var found traits
	if _, err := fmt.Sscanf(text, traitsFormat, &found.umask, &found.nice); err != nil {
		return ownTraits
	}
	found.umask &= fs.ModePerm
	return found
}

// These are read before any goroutine can make a file: reading a umask means setting it.
var (
	ownTraits     = readTraits()
	ownTraitsText = fmt.Sprintf(traitsFormat, uint32(ownTraits.umask), ownTraits.nice)
)

// Nice returns this process's nice value.
func Nice() int { return ownTraits.nice }

// Variables returns e without the traits that it carries.
func (e Env) Variables() Env {
	if _, has := e.Lookup(traitsVariable); !has {
		return e
	}
	return e.Without(traitsVariable)
}

// Umask is how a caller's umask differs from this process's, which all callers share.
// Its zero value is no difference.
type Umask struct{ stricter, laxer fs.FileMode }

// Umask returns that of the process whose environment e is.
func (e Env) Umask() Umask {
	theirs := e.traits().umask
	return Umask{stricter: theirs &^ ownTraits.umask, laxer: ownTraits.umask &^ theirs}
}

// Narrow returns the permissions to create a file with, in place of perm.
func (u Umask) Narrow(perm fs.FileMode) fs.FileMode { return perm &^ u.stricter }

// IsLaxer reports whether Widen has anything to do.
func (u Umask) IsLaxer() bool { return u.laxer != 0 }

// Widen gives a new file the part of perm that only this process's umask took from it.
// A disk that has no modes refuses, and that is no failure.
func (u Umask) Widen(file *os.File, perm fs.FileMode) {
	if !u.IsLaxer() {
		return
	}
	if info, err := file.Stat(); err == nil {
		_ = file.Chmod(info.Mode() | perm&u.laxer)
	}
}
