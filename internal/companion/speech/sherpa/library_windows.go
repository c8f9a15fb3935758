package sherpa

import (
	"path/filepath"

	"golang.org/x/sys/windows"
)

// load searches the library's own folder first, because System32 holds an
// older onnxruntime.dll.
func load(dir string) (uintptr, error) {
	handle, err := windows.LoadLibraryEx(filepath.Join(dir, "sherpa-onnx-c-api.dll"), 0, windows.LOAD_WITH_ALTERED_SEARCH_PATH)
	return uintptr(handle), err
}
