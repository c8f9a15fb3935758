//go:build !windows && !darwin

package realpath

func key(path string) string { return path }
