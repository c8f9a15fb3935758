//go:build !linux

package nofollow

import "os"

func readDir(path string) (all packed, err error) {
	dir, err := Open(path, os.O_RDONLY, 0)
	if err != nil {
		return all, err
	}
	defer dir.Close()
	found, err := dir.ReadDir(-1)
	for _, entry := range found {
		all.add([]byte(entry.Name()), entry.Type())
	}
	return all, err
}
