package history

import (
	"context"
	"encoding/binary"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// maxPolled bounds the files with several names, past which scanning is no slower.
const maxPolled = 1000

const noQueue = -1

const watchedEvents = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVED_FROM | unix.IN_MOVED_TO | unix.IN_MODIFY | unix.IN_ATTRIB |
	unix.IN_CLOSE_WRITE | unix.IN_DELETE_SELF | unix.IN_MOVE_SELF | unix.IN_ONLYDIR | unix.IN_DONT_FOLLOW | unix.IN_EXCL_UNLINK

// watcher narrows what has to be scanned. The kernel queues an event before the
// call that caused it returns, so once the queue is drained no change is missed.
// Wherever that does not hold, drain asks for a full scan.
type watcher struct {
	// top is what stood at root at the last drain.
	root string
	top  fs.FileInfo

	// fd is the queue of events, or noQueue.
	fd int

	mu      sync.Mutex
	folders map[int]string

	// polled are files with another name, through which a write causes no event here.
	polled map[string]bool

	// blind says that some changes cause no event, and behind that some were lost.
	blind, behind bool
}

func newWatcher(root string, wanted bool) *watcher {
	w := &watcher{root: root, fd: noQueue, folders: map[int]string{}, polled: map[string]bool{}, blind: true}
	if !wanted {
		return w
	}
	w.top, _ = os.Lstat(root)
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err == nil {
		w.fd = fd
		w.blind = false
	}
	return w
}

func (w *watcher) add(dir string) {
	if !w.works() {
		return
	}
	id, err := unix.InotifyAddWatch(w.fd, dir, watchedEvents)
	remote := err == nil && isRemote(dir)
	w.mu.Lock()
	defer w.mu.Unlock()
	if err == nil {
		w.folders[id] = dir
	}
	w.blind = w.blind || remote || errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.ENOMEM)
}

// isRemote knows the file systems that another machine, or a program, may change unseen.
func isRemote(dir string) bool {
	var disk unix.Statfs_t
	if unix.Statfs(dir, &disk) != nil {
		return false
	}
	const vboxsf, lustre = 0x786f4256, 0x0bd00bd0
	switch uint32(disk.Type) {
	case unix.NFS_SUPER_MAGIC, unix.SMB_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.FUSE_SUPER_MAGIC,
		unix.V9FS_MAGIC, unix.CEPH_SUPER_MAGIC, unix.AFS_FS_MAGIC, vboxsf, lustre:
		return true
	}
	return false
}

// poll also asks for a full scan, which finds the file's other names in the project.
func (w *watcher) poll(path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.blind && !w.polled[path] {
		w.behind = true
		w.polled[path] = true
		w.blind = len(w.polled) > maxPolled
	}
}

// works reports whether events can be relied on.
func (w *watcher) works() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return !w.blind
}

// missed says that a change may have caused no event, or that one was not acted on.
func (w *watcher) missed() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.behind = true
}

// isBehind reports whether the next drain would ask for a full scan, though events work.
func (w *watcher) isBehind() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.behind && !w.blind
}

// drain returns the paths that may have changed, or that all may have.
func (w *watcher) drain() (paths []string, all bool) {
	if w.fd == noQueue {
		return nil, true
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	named := map[string]bool{}
	// A program that writes without a pause must not keep this from ending.
	queued, _ := unix.IoctlGetInt(w.fd, unix.TIOCINQ)
	const longestEvent = unix.SizeofInotifyEvent + 1024
	var buffer []byte
	if queued > 0 {
		buffer = make([]byte, min(queued+longestEvent, 16<<10))
	}
	for queued > 0 {
		n, err := unix.Read(w.fd, buffer)
		if err != nil {
			w.behind = true
			break
		}
		w.readEvents(buffer[:n], named)
		queued -= n
	}
	maps.Copy(named, w.polled)
	// A folder that is removed while a process works in it causes no event, nor does a rename above it.
	top, err := os.Lstat(w.root)
	isSameTop := err == nil && w.top != nil && os.SameFile(top, w.top)
	all = w.blind || w.behind || !isSameTop
	w.top = top
	w.behind = false
	return slices.Collect(maps.Keys(named)), all
}

// readEvents reads rows of struct inotify_event; see inotify(7).
func (w *watcher) readEvents(events []byte, named map[string]bool) {
	const maskAt, lengthAt = 4, 12
	for len(events) >= unix.SizeofInotifyEvent {
		id := int(int32(binary.NativeEndian.Uint32(events)))
		mask := binary.NativeEndian.Uint32(events[maskAt:])
		end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(events[lengthAt:]))
		name := unix.ByteSliceToString(events[unix.SizeofInotifyEvent:end])
		events = events[end:]
		dir, known := w.folders[id]
		switch {
		case mask&(unix.IN_Q_OVERFLOW|unix.IN_UNMOUNT) != 0, dir == w.root && mask&(unix.IN_DELETE_SELF|unix.IN_MOVE_SELF) != 0:
			w.behind = true
		case mask&unix.IN_IGNORED != 0:
			delete(w.folders, id)
		case known && name != "" && !isNeverSeen(name):
			named[join(dir, name)] = true
		}
	}
}

// wait returns true when there may be events, and false if there will be no more.
//
// The runtime polls a copy of the descriptor, and only meanwhile. Otherwise each
// event of a busy project would wake a thread for nothing.
func (w *watcher) wait(ctx context.Context) bool {
	if !w.works() {
		return false
	}
	fd, err := unix.FcntlInt(uintptr(w.fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return true // out of descriptors, for now
	}
	queue := os.NewFile(uintptr(fd), "inotify")
	defer queue.Close()
	defer context.AfterFunc(ctx, func() { queue.Close() })()
	raw, err := queue.SyscallConn()
	if err != nil {
		return false
	}
	return raw.Read(func(fd uintptr) bool {
		queued, _ := unix.IoctlGetInt(int(fd), unix.TIOCINQ)
		return queued > 0
	}) == nil
}

func (w *watcher) close() {
	if w.fd != noQueue {
		unix.Close(w.fd)
	}
}
