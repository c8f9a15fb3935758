package files

import (
	"context"
	"io/fs"
	"os"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

// identityOf leaves the number of links unknown, so every file is written in
// place. That also keeps its access list and its other streams.
func identityOf(fs.FileInfo) identity { return identity{uid: -1, gid: -1} }

// checkWritable has nothing to do: opening the file to write it is the check.
func checkWritable(string) error { return nil }

func refusesSwap(error) bool { return false }

func copyAttributes(_ *os.File, info fs.FileInfo, to *os.File) error { return to.Chmod(info.Mode()) }

func settle(file *os.File) error { return file.Sync() }

// openFiles finds none: Windows itself refuses to move a file that is in use.
func openFiles(context.Context, spawn.Env, bool) (map[string]string, error) { return nil, nil }

func hasFixedAccessList(*os.File) bool { return true }

func mayBeOpen(string) bool { return false }
