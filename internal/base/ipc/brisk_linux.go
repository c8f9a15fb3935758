package ipc

import (
	"io"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Brisk makes those of a pipe's or socket's system calls that cannot block
// without telling the scheduler, which would wake its monitor thread for each
// message: a tenth of a small call's time.
func Brisk(stream io.ReadWriteCloser) io.ReadWriteCloser {
	conn, ok := stream.(syscall.Conn)
	if !ok {
		return stream
	}
	raw, err := conn.SyscallConn()
	if err != nil {
		return stream
	}
	b := &brisk{ReadWriteCloser: stream, raw: raw}
	_ = raw.Control(func(fd uintptr) {
		flags, err := unix.FcntlInt(fd, unix.F_GETFL, 0)
		b.polled = err == nil && flags&unix.O_NONBLOCK != 0
	})
	return b
}

// brisk leaves every failure to the stream's own methods to report.
type brisk struct {
	io.ReadWriteCloser
	raw    syscall.RawConn
	polled bool

	// writing keeps a write whole, as the stream itself does.
	writing sync.Mutex
}

func (b *brisk) Read(into []byte) (n int, err error) {
	if b.polled {
		_ = b.raw.Read(func(fd uintptr) bool {
			var errno unix.Errno
			n, errno = transfer(unix.SYS_PREADV2, fd, into)
			return errno != unix.EAGAIN
		})
	}
	if n == 0 {
		return b.ReadWriteCloser.Read(into)
	}
	return n, nil
}

func (b *brisk) Write(data []byte) (n int, err error) {
	b.writing.Lock()
	defer b.writing.Unlock()
	_ = b.raw.Control(func(fd uintptr) { n, _ = transfer(unix.SYS_PWRITEV2, fd, data) })
	if n == len(data) {
		return n, nil
	}
	rest, err := b.ReadWriteCloser.Write(data[n:])
	return n + rest, err
}

func transfer(call, fd uintptr, data []byte) (int, unix.Errno) {
	const here = ^uintptr(0)
	vector := unix.Iovec{Base: unsafe.SliceData(data)}
	vector.SetLen(len(data))
	n, _, errno := unix.RawSyscall6(call, fd, uintptr(unsafe.Pointer(&vector)), 1, here, here, unix.RWF_NOWAIT)
	return max(0, int(n)), errno
}
