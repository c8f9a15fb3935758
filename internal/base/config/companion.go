package config

import (
	"path/filepath"
	"runtime"
	"strings"
)

// Companion is the overlay's settings.
type Companion struct {
	// TalkKey is held to talk, in any app. Empty means no key.
	TalkKey string `toml:"talk_key"`

	// Avatar is a VRM file that stands in for the built-in figure.
	Avatar string `toml:"avatar"`
}

func defaultCompanion() Companion {
	if runtime.GOOS == "darwin" { // where Ctrl+Alt+Space changes the input source
		return Companion{TalkKey: "Ctrl+Shift+Space"}
	}
	return Companion{TalkKey: "Ctrl+Alt+Space"}
}

// Resolve makes a path in config.toml absolute: "~/" is the user's folder, and
// a relative one starts at h. An empty one stays empty.
func (h Home) Resolve(path, user string) string {
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~/"); ok {
		return filepath.Join(user, rest)
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return h.Path(path)
}
