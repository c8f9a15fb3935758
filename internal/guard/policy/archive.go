package policy

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/guard/policy/command"
)

// maxUnpacked bounds what one call decompresses to list archives. Their names
// count against maxLooked.
const maxUnpacked = 64 << 20

// unpacks judges an archive by where each of its files would land.
func (j *judge) unpacks(t command.Touch) {
	at, archive := j.places, t.Archive
	below, kind := at.below(t.Path)
	isTemp := t.Path == at.temp || t.Path == "/tmp"
	holdsWork := !isTemp && exists(t.Path) && at.holdsWork(command.Touch{Path: t.Path, Access: command.RemoveTree})
	if kind == ordinary && !holdsWork && !isTemp && at.isBackup(t.Path) {
		return
	}
	folders := map[string]string{}
	land := func(name string, size int64, packed time.Time) {
		parts := strings.Split(strings.Trim(name, "/"), "/")
		if archive.Flat {
			parts = parts[len(parts)-1:]
		}
		if parts = parts[min(max(archive.Strip, 0), len(parts)):]; len(parts) == 0 {
			return
		}
		// Unpackers keep names with .. inside the folder, or leave them out.
		dir, base := filepath.Split(filepath.Join(t.Path, path.Clean("/"+strings.Join(parts, "/"))))
		if _, known := folders[dir]; !known {
			folders[dir] = real(dir)
		}
		target := filepath.Join(folders[dir], base)
		info, err := os.Lstat(target)
		if err == nil && archive.Keep {
			return
		}
		configures := configuresProject(dir, base) && !at.isBackup(filepath.Clean(dir)) && !slices.ContainsFunc(parts, generated)
		if configures || at.listedAs(target) != ordinary || at.rootOf(target) != at.rootOf(t.Path) {
			j.write(target, false, true)
		}
		// A file of the same size that is older than the archive came out of it.
		if err == nil && info.Mode().IsRegular() && info.Size() > 0 && (info.Size() != size || info.ModTime().After(packed)) &&
			at.holdsWork(command.Touch{Path: target, Access: command.Blank}) {
			j.destructive("%s overwrites %s.", t.Program, target)
		}
	}
	err := j.listArchive(archive.Path, func(name string, size int64, packed time.Time) {
		if len(archive.Members) == 0 || slices.ContainsFunc(archive.Members, func(member string) bool {
			member = path.Clean(command.Show(member))
			return fitsWord(member+"|"+member+"/*", path.Clean(name)) || strings.Contains(member, "…")
		}) {
			land(name, size, packed)
		}
	})
	isFile := func(member string) bool {
		info, err := os.Stat(filepath.Join(t.Path, member))
		return command.Known(member) && !strings.Contains(member, "*") && (err != nil || !info.IsDir())
	}
	switch {
	case err == nil:
	case len(archive.Members) > 0 && !slices.ContainsFunc(archive.Members, func(member string) bool { return !isFile(member) }):
		for _, member := range archive.Members {
			land(member, 0, time.Time{})
		}
	case kind != ordinary && !isTemp:
		j.destructive("%s unpacks what cannot be listed here into %s, and may replace %s.", t.Program, t.Path, below)
	case holdsWork && !archive.Keep:
		j.destructive("%s unpacks what cannot be listed here over the files in %s. Unpacking into a new folder needs no consent.", t.Program, t.Path)
	}
}

var errUnlisted = errors.New("the archive is too large to list")

// listArchive gives the files of a zip, tar or gzipped tar, with their sizes and
// the time of the archive.
func (j *judge) listArchive(name string, each func(name string, size int64, packed time.Time)) error {
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() {
		return os.ErrNotExist
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	// A zip is known by its end, where a tar may have one as its last member.
	if _, err := tar.NewReader(io.NewSectionReader(file, 0, info.Size())).Next(); err != nil {
		// The library reads a zip's whole directory at once, so that is bounded too.
		if zipped, err := zip.NewReader(&boundedReaderAt{file, maxUnpacked / 16}, info.Size()); err == nil {
			return j.listZip(zipped, info.ModTime(), each)
		}
	}
	// A plain tar is read by seeking, whatever its size.
	var content io.Reader = io.NewSectionReader(file, 0, info.Size())
	if plain, err := gzip.NewReader(file); err == nil {
		limited := &io.LimitedReader{R: plain, N: maxUnpacked - j.unpacked}
		defer func() { j.unpacked = maxUnpacked - limited.N }()
		content = limited
	}
	for members := tar.NewReader(content); ; {
		member, err := members.Next()
		if limited, ok := content.(*io.LimitedReader); ok && limited.N == 0 {
			return errUnlisted
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if j.looked++; j.looked > maxLooked {
			return errUnlisted
		}
		if member.Typeflag != tar.TypeDir && member.Typeflag != tar.TypeXGlobalHeader {
			each(member.Name, member.Size, info.ModTime())
		}
	}
}

func (j *judge) listZip(zipped *zip.Reader, packed time.Time, each func(name string, size int64, packed time.Time)) error {
	for _, member := range zipped.File {
		if j.looked++; j.looked > maxLooked {
			return errUnlisted
		}
		if !member.Mode().IsDir() {
			each(member.Name, member.FileInfo().Size(), packed)
		}
	}
	return nil
}

type boundedReaderAt struct {
	io.ReaderAt
	left int
}

func (r *boundedReaderAt) ReadAt(p []byte, offset int64) (int, error) {
	if r.left -= len(p); r.left < 0 {
		return 0, errUnlisted
	}
	return r.ReaderAt.ReadAt(p, offset)
}
