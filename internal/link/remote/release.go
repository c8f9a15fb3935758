package remote

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// fromRelease takes the program for a platform out of a folder of release
// archives, which checksums.txt must vouch for.
func fromRelease(folder fs.FS, platform Platform) ([]byte, error) {
	pattern := "deskrig_*_" + platform.OS + "_" + platform.Arch + ".tar.gz"
	names, _ := fs.Glob(folder, pattern)
	if len(names) != 1 {
		return nil, fault.New(fault.NotFound, "The release folder has %d files like %s. It needs exactly one.", len(names), pattern)
	}
	archive, err := fs.ReadFile(folder, names[0])
	if err != nil {
		return nil, fault.From(err)
	}
	sums, _ := fs.ReadFile(folder, "checksums.txt")
	if sum := sha256.Sum256(archive); !slices.Contains(strings.Fields(string(sums)), hex.EncodeToString(sum[:])) {
		return nil, fault.New(fault.Conflict, "%s is not the file that checksums.txt beside it lists. Fetch both again.", names[0])
	}
	plain, err := gzip.NewReader(bytes.NewReader(archive))
	for files := tar.NewReader(plain); err == nil; {
		var file *tar.Header
		if file, err = files.Next(); err == nil && file.Typeflag == tar.TypeReg && path.Base(file.Name) == "deskrig" {
			return io.ReadAll(files)
		}
	}
	return nil, fault.New(fault.NotFound, "%s holds no deskrig program (%w). Fetch it again.", names[0], err)
}
