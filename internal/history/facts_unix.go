//go:build unix

package history

import (
	"io/fs"
	"os"
)

func lstat(path string) (fs.FileInfo, error) { return os.Lstat(path) }

func withTimeOfChange(_ string, info fs.FileInfo) fs.FileInfo { return info }

func openFolder(dir string) (*os.Root, error) { return os.OpenRoot(dir + "/") }
