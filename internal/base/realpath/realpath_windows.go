package realpath

import (
	"path/filepath"

	"golang.org/x/sys/windows"
)

func key(path string) string { return windowsKey(path) }

// asRead applies what Windows does before it looks at the disk: it takes
// either slash, and removes ".." and trailing dots and spaces.
func asRead(path string) string {
	if full, err := windows.FullPath(path); err == nil {
		return full
	}
	return filepath.Clean(path)
}

// onDisk replaces short names, substituted drives and letter case with what
// the volume holds, as far as the path exists.
func onDisk(path string) string {
	if final, ok := finalPath(path); ok {
		return final
	}
	dir := filepath.Dir(path)
	if dir == path {
		return path
	}
	return filepath.Join(onDisk(dir), filepath.Base(path))
}

func finalPath(path string) (string, bool) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return "", false
	}
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	handle, err := windows.CreateFile(name, 0, share, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return "", false
	}
	defer windows.CloseHandle(handle)
	return Of(handle)
}

// Of returns the real path of an open file.
func Of(handle windows.Handle) (string, bool) {
	buffer := make([]uint16, maxLength+1)
	n, err := windows.GetFinalPathNameByHandle(handle, &buffer[0], uint32(len(buffer)), 0)
	if err != nil || int(n) >= len(buffer) {
		return "", false
	}
	return withoutDevicePrefix(windows.UTF16ToString(buffer[:n])), true
}
