//go:build unix

package journal

import (
	"os"

	"golang.org/x/sys/unix"
)

func createMemory() (*os.File, error) {
	fd, err := openMemory()
	if err != nil {
		return nil, os.NewSyscallError("shared memory", err)
	}
	file := os.NewFile(uintptr(fd), "journal")
	if err := file.Truncate(size); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

func mapMemory(file *os.File) ([]byte, error) {
	return unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
}

func unmapMemory(memory []byte) { _ = unix.Munmap(memory) }
