//go:build unix

package store

import "os"

// OpenShared opens a private file, which others may replace or remove meanwhile.
func OpenShared(path string, flag int) (*os.File, error) { return os.OpenFile(path, flag, 0o600) }

// Rename puts a file in another's place, also while that is open.
func Rename(from, to string) error { return os.Rename(from, to) }
