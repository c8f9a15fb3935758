//go:build !windows

package realpath

func asRead(path string) string { return path }

func onDisk(path string) string { return path }
