package history

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"math/bits"
	"os"
	"syscall"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/nofollow"
	"github.com/deskrig/deskrig/internal/history/blob"
)

const keptModeBits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// inodeBits are those of a version that stay when a file is written in place.
const inodeBits = 1<<24 - 1

// MayShareInode is false for a file that is known to have taken the other's place.
func (s State) MayShareInode(other State) bool {
	return s.Version == 0 || other.Version == 0 || (s.Version^other.Version)&inodeBits == 0
}

// systemFacts is what only some systems tell of a file; the others leave it zero.
type systemFacts struct {
	inode, links uint64
	uid, gid     uint32

	// changed is when the content or the inode last changed, which no program can set.
	changed int64

	// id tells files apart on Windows, where inode is only a stand-in.
	id uint64

	cloud nofollow.Cloud
}

// stamp differs after any change to a file.
func (f systemFacts) stamp() int64 { return f.changed ^ int64(bits.Reverse64(f.id)) }

// trustedStamp is 0 if the next change might not show in the stamp.
func (f systemFacts) trustedStamp() int64 {
	if isFresh(f.changed) {
		return 0
	}
	return f.stamp()
}

// StateOf describes a file without its content. It is Absent for a device, socket or FIFO.
func StateOf(info fs.FileInfo) State {
	facts := factsOf(info)
	s := State{Mode: info.Mode() & keptModeBits, UID: facts.uid, GID: facts.gid}
	switch mode := info.Mode(); {
	case mode.IsDir():
		s.Kind = Folder
		return s
	case mode&fs.ModeSymlink != 0:
		s.Kind = Link
		s.Mode = 0
	case mode.IsRegular(), facts.cloud != nofollow.NotCloud:
		s.Kind = File
	default:
		return State{}
	}
	s.Version = versionOf(info.Size(), info.ModTime().UnixNano(), facts.inode)
	s.Size = info.Size()
	return s
}

func versionOf(size, modified int64, inode uint64) uint64 {
	var identity [24]byte
	binary.LittleEndian.PutUint64(identity[0:], uint64(size))
	binary.LittleEndian.PutUint64(identity[8:], uint64(modified))
	binary.LittleEndian.PutUint64(identity[16:], inode)
	return (xxhash.Sum64(identity[:]) &^ inodeBits) | (inode & inodeBits)
}

// isFresh reports whether a file changed so lately that another write could still
// leave its times as they are. Those advance only every few milliseconds, and on
// some disks every two seconds.
func isFresh(changed int64) bool {
	tick := 25 * time.Millisecond
	if changed%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return time.Since(time.Unix(0, changed)).Abs() < tick
}

// IsAbsent reports whether an error says that nothing stands at a path.
func IsAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

var errStoreFull = errors.New("the store is at its limit")

// keep copies a file's content from an offset on, or a link's target, into the
// store. The state's gap says why, if it cannot.
func (h *History) keep(ctx context.Context, path string, s State, from int64) (State, error) {
	content, err := h.copyContent(ctx, path, s, from)
	failure, isPathError := errors.AsType[*fs.PathError](err)
	switch {
	case err == nil:
		s.Content = content
		s.Gap = NoGap
	case (isPathError && failure.Path == path) || fault.Is(err, fault.Conflict):
		s.Gap = Unreadable
	default:
		s.Gap = StoreFull
	}
	return s, err
}

func (h *History) copyContent(ctx context.Context, path string, s State, from int64) (blob.Content, error) {
	if s.Kind == Link {
		target, err := os.Readlink(path)
		if err != nil {
			return blob.Content{}, err
		}
		return h.put([]byte(target))
	}
	if err := h.makeRoom(s.Size - from); err != nil {
		return blob.Content{}, err
	}
	file, err := openAt(path, from)
	if err != nil {
		return blob.Content{}, err
	}
	defer file.Close()
	// A file that grows as fast as it is read must not hold everything up.
	return h.blobs.PutReader(ctx, io.LimitReader(file, s.Size-from))
}

func openAt(path string, offset int64) (io.ReadCloser, error) {
	if offset == 0 {
		return nofollow.Reader(path)
	}
	file, err := nofollow.Open(path, os.O_RDONLY, 0)
	if err == nil {
		_, err = file.Seek(offset, io.SeekStart)
	}
	return file, err
}

func (h *History) put(data []byte) (blob.Content, error) {
	if err := h.makeRoom(int64(len(data))); err != nil {
		return blob.Content{}, err
	}
	return h.blobs.PutBytes(data)
}
