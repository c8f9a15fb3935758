package history

import (
	"io/fs"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/deskrig/deskrig/internal/base/nofollow"
)

// factsOf has the time of creation stand in for an inode, since every FileInfo has
// it. The real time of change and the file's id need a handle: see lstat.
func factsOf(info fs.FileInfo) systemFacts {
	data := info.Sys().(*syscall.Win32FileAttributeData)
	facts := systemFacts{
		inode:   uint64(data.CreationTime.Nanoseconds()),
		changed: data.LastWriteTime.Nanoseconds(),
		cloud:   nofollow.CloudOf(info.Mode().Type(), data.FileAttributes),
	}
	if precise, ok := info.(preciseInfo); ok {
		facts.changed = precise.changed
		facts.id = precise.id
	}
	return facts
}

type preciseInfo struct {
	fs.FileInfo
	changed int64
	id      uint64
}

// basicInfo is FILE_BASIC_INFO.
type basicInfo struct {
	created, accessed, written, changed windows.Filetime
	attributes, _                       uint32
}

// lstat asks only for attributes. That works on a file which another program has
// locked, is in nobody's way, and downloads no placeholder.
func lstat(path string) (fs.FileInfo, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return nil, err
	}
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	const itself = windows.FILE_FLAG_BACKUP_SEMANTICS | windows.FILE_FLAG_OPEN_REPARSE_POINT
	handle, err := windows.CreateFile(name, windows.FILE_READ_ATTRIBUTES, share, nil, windows.OPEN_EXISTING, itself, 0)
	if err != nil {
		return os.Lstat(path)
	}
	file := os.NewFile(uintptr(handle), path)
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	precise := preciseInfo{FileInfo: info, changed: info.ModTime().UnixNano()}
	var basic basicInfo
	size := uint32(unsafe.Sizeof(basic))
	err = windows.GetFileInformationByHandleEx(handle, windows.FileBasicInfo, (*byte)(unsafe.Pointer(&basic)), size)
	if err == nil && basic.changed != (windows.Filetime{}) { // FAT keeps none
		precise.changed = basic.changed.Nanoseconds()
	}
	var identity windows.ByHandleFileInformation
	if windows.GetFileInformationByHandle(handle, &identity) == nil {
		precise.id = uint64(identity.FileIndexHigh)<<32 | uint64(identity.FileIndexLow)
	}
	return precise, nil
}

// withTimeOfChange returns what lstat says, for a FileInfo that came from elsewhere.
func withTimeOfChange(path string, info fs.FileInfo) fs.FileInfo {
	if precise, err := lstat(path); err == nil && StateOf(precise) == StateOf(info) {
		return precise
	}
	return info
}

// scannedFolder holds no handle, which would keep others from renaming or removing the folder.
type scannedFolder string

func openFolder(dir string) (scannedFolder, error) { return scannedFolder(dir), nil }

func (scannedFolder) close() {}

func (dir scannedFolder) isStill(it *item) bool {
	if it.changed == 0 {
		return false
	}
	info, err := lstat(join(string(dir), it.name))
	return err == nil && it.isStill(info)
}
