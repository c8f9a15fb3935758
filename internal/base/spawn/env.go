// Package spawn starts programs in a given environment, never the daemon's
// own, so that one caller's keys and PATH do not reach another. It knows
// nothing of terminals or callers.
package spawn

import (
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
)

// Env is an environment as NAME=value entries. Its methods never modify it.
type Env []string

// Lookup returns a variable's value and whether it is set.
func (e Env) Lookup(name string) (string, bool) {
	for _, entry := range slices.Backward(e) {
		if names(entry, name) {
			return entry[len(name)+1:], true
		}
	}
	return "", false
}

// Get returns a variable's value, or "".
func (e Env) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// With returns a copy in which one variable is set.
func (e Env) With(name, value string) Env {
	return append(e.Without(name), name+"="+value)
}

// WithAll returns a copy in which all these variables are set.
func (e Env) WithAll(vars map[string]string) Env {
	keys := slices.Sorted(maps.Keys(vars))
	out := e.Without(keys...)
	for _, name := range keys {
		out = append(out, name+"="+vars[name])
	}
	return out
}

// Without returns a copy that lacks these variables.
func (e Env) Without(drop ...string) Env {
	out := make(Env, 0, len(e)+len(drop))
	for _, entry := range e {
		if !slices.ContainsFunc(drop, func(name string) bool { return names(entry, name) }) {
			out = append(out, entry)
		}
	}
	return out
}

// Only returns a copy that has just these variables.
func (e Env) Only(keep ...string) Env {
	out := Env{}
	for _, name := range keep {
		if value, ok := e.Lookup(name); ok {
			out = append(out, name+"="+value)
		}
	}
	return out
}

// Home returns the user's home folder, or "".
func (e Env) Home() string {
	if runtime.GOOS == "windows" {
		return e.Get("USERPROFILE")
	}
	return e.Get("HOME")
}

// Expand replaces a path's leading "~" with the home folder.
func (e Env) Expand(path string) string {
	if path == "~" || (len(path) > 1 && path[0] == '~' && os.IsPathSeparator(path[1])) {
		return e.Home() + path[1:]
	}
	return path
}

func names(entry, name string) bool {
	if len(entry) <= len(name) || entry[len(name)] != '=' {
		return false
	}
	if runtime.GOOS == "windows" {
		return strings.EqualFold(entry[:len(name)], name)
	}
	return entry[:len(name)] == name
}
