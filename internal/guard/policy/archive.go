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

	"github.com/deskrig/deskrig/internal/guard/clientrules"
	"github.com/deskrig/deskrig/internal/guard/policy/command"
)

// maxUnpacked bounds what one call decompresses to list archives. Their names
// count against maxEntriesSeen.
const maxUnpacked = 64 << 20

// unpacks judges an archive by where each of its files would land.
func (j *judge) unpacks(t command.Touch) {
	pl := j.places
	sensitive, kind := pl.mostSensitiveIn(t.Path)
	isTemp := t.Path == pl.temp || t.Path == "/tmp"
	holdsWork := !isTemp && pl.folderHoldsWork(t.Path)
	if kind == ordinary && !holdsWork && !isTemp && pl.isBackup(t.Path) {
		return
	}
	u := unpacking{judge: j, into: t, realDirs: map[string]string{}}
	err := j.listArchive(t.Archive.Path, func(name string, size int64, packed time.Time) {
		if u.selects(name) {
			u.checkMember(name, size, packed)
		}
	})
	switch {
	case err == nil:
	case u.selectsOnlyFiles():
		for _, member := range t.Archive.Members {
			u.checkMember(member, 0, time.Time{})
		}
	case kind != ordinary && !isTemp:
		j.destructive("%s unpacks what cannot be listed here into %s, and may replace %s.", t.Program, t.Path, sensitive)
	case holdsWork && !t.Archive.Keep:
		j.destructive("%s unpacks what cannot be listed here over the files in %s. Unpacking into a new folder needs no consent.",
			t.Program, t.Path)
	}
}

// unpacking is one archive on its way into a folder.
type unpacking struct {
	judge *judge
	into  command.Touch

	// realDirs spares resolving a folder again for each file in it.
	realDirs map[string]string
}

// selects reports whether the command takes a member out of the archive.
func (u *unpacking) selects(name string) bool {
	wanted := u.into.Archive.Members
	return len(wanted) == 0 || slices.ContainsFunc(wanted, func(member string) bool {
		member = path.Clean(command.Show(member))
		return matchWord(member+"|"+member+"/*", path.Clean(name)) || strings.Contains(member, "…")
	})
}

// selectsOnlyFiles reports whether the command itself names every file that it takes.
func (u *unpacking) selectsOnlyFiles() bool {
	wanted := u.into.Archive.Members
	return len(wanted) > 0 && !slices.ContainsFunc(wanted, func(member string) bool {
		info, err := os.Stat(filepath.Join(u.into.Path, member))
		isFolder := err == nil && info.IsDir()
		return isFolder || !command.Known(member) || strings.Contains(member, "*")
	})
}

// checkMember judges one file of an archive that was made at the time packed.
func (u *unpacking) checkMember(name string, size int64, packed time.Time) {
	pl := u.judge.places
	archive := u.into.Archive
	parts := strings.Split(strings.Trim(name, "/"), "/")
	if archive.Flat {
		parts = parts[len(parts)-1:]
	}
	if archive.Strip >= len(parts) {
		return
	}
	parts = parts[max(archive.Strip, 0):]
	// Unpackers keep names with .. inside the folder, or leave them out.
	dir, base := filepath.Split(filepath.Join(u.into.Path, path.Clean("/"+strings.Join(parts, "/"))))
	if _, known := u.realDirs[dir]; !known {
		u.realDirs[dir] = realPath(dir)
	}
	target := filepath.Join(u.realDirs[dir], base)
	old, err := os.Lstat(target)
	if err == nil && archive.Keep {
		return
	}
	for _, set := range u.judge.clients {
		u.judge.clientPath(set, clientrules.Write, target, byCommand)
	}
	configures := configuresProject(dir, base) && !pl.isBackup(filepath.Clean(dir)) && !slices.ContainsFunc(parts, isGenerated)
	if configures || pl.listedAs(target) != ordinary || pl.rootOf(target) != pl.rootOf(u.into.Path) {
		u.judge.write(target, false, true)
	}
	if err != nil || !old.Mode().IsRegular() || old.Size() == 0 {
		return
	}
	cameFromArchive := old.Size() == size && !old.ModTime().After(packed)
	if !cameFromArchive && pl.holdsWork(command.Touch{Path: target, Access: command.Blank}) {
		u.judge.destructive("%s overwrites %s.", u.into.Program, target)
	}
}

var errTooLargeToList = errors.New("the archive is too large to list")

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
	// Tar is tried first: a zip is recognised by its end, and a tar's last member may be a zip.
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
			return errTooLargeToList
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		j.entriesSeen++
		if j.entriesSeen > maxEntriesSeen {
			return errTooLargeToList
		}
		if member.Typeflag != tar.TypeDir && member.Typeflag != tar.TypeXGlobalHeader {
			each(member.Name, member.Size, info.ModTime())
		}
	}
}

func (j *judge) listZip(zipped *zip.Reader, packed time.Time, each func(name string, size int64, packed time.Time)) error {
	for _, member := range zipped.File {
		j.entriesSeen++
		if j.entriesSeen > maxEntriesSeen {
			return errTooLargeToList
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
	r.left -= len(p)
	if r.left < 0 {
		return 0, errTooLargeToList
	}
	return r.ReaderAt.ReadAt(p, offset)
}
