//go:build unix

package sherpa

import (
	"path/filepath"
	"runtime"

	"github.com/ebitengine/purego"
)

// load relies on the library's own search path to find ONNX Runtime beside it.
func load(dir string) (uintptr, error) {
	name := "libsherpa-onnx-c-api.so"
	if runtime.GOOS == "darwin" {
		name = "libsherpa-onnx-c-api.dylib"
	}
	return purego.Dlopen(filepath.Join(dir, name), purego.RTLD_NOW|purego.RTLD_LOCAL)
}
