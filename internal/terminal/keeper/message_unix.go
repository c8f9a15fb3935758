//go:build unix

package keeper

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/deskrig/deskrig/internal/terminal/tree"
)

const (
	maxMessage = 32 << 20
	maxFiles   = 8
)

type op string

// What a daemon sends. The first five are answered with opDone.
const (
	opAttach  op = "attach"  // opHold and opNote come back first, for all that is held
	opStart   op = "start"   // on the terminal that is the last file
	opListen  op = "listen"  // make the socket again, if it was deleted
	opBacklog op = "backlog" // how much of a terminal's input has not been written
	opClear   op = "clear"   // discard that input
	opInput   op = "input"   // write to the terminal, which is the second file
	opHold    op = "hold"    // a program that the daemon started itself
	opRelease op = "release" // close a program's files, and forget it
	opNote    op = "note"    // one without a value is removed
	opQuit    op = "quit"
)

// opStartDaemon comes from a caller that found no daemon, and is answered with opDone.
const opStartDaemon op = "start_daemon"

// What the keeper sends besides.
const (
	opDone   op = "done"
	opExited op = "exited"
)

type message struct {
	Op     op            `json:"op"`
	Name   string        `json:"name,omitempty"`
	Tree   *tree.Tree    `json:"tree,omitempty"`
	Exit   *Exit         `json:"exit,omitempty"`
	Note   *Note         `json:"note,omitempty"`
	Launch *launch       `json:"launch,omitempty"`
	Grace  time.Duration `json:"grace,omitempty"`
	Keeper tree.Process  `json:"keeper,omitzero"`
	Errno  syscall.Errno `json:"errno,omitempty"`

	// These are about a terminal's input.
	Input   []byte `json:"input,omitempty"`
	Label   string `json:"label,omitempty"`
	Backlog int    `json:"backlog,omitempty"`

	// fds travel beside it. Whoever receives a message must close them.
	fds []int
}

// launch is a Launch as bytes, since JSON would change a string that is not UTF-8.
type launch struct {
	Path  []byte   `json:"path"`
	Dir   []byte   `json:"dir"`
	Words [][]byte `json:"words"`
	Env   [][]byte `json:"env"`
}

func (l Launch) encode() *launch {
	return &launch{Path: []byte(l.Path), Dir: []byte(l.Dir), Words: convert[[]byte](l.Words), Env: convert[[]byte](l.Env)}
}

func convert[To, From string | []byte](from []From) []To {
	to := make([]To, len(from))
	for i := range from {
		to[i] = To(from[i])
	}
	return to
}

// link carries messages: a 32-bit length, with the descriptors, and then JSON. One
// goroutine receives; any may send.
type link struct {
	*net.UnixConn
	sending sync.Mutex
}

func (l *link) send(m message) error {
	body, err := json.Marshal(m)
	if err != nil {
		return err
	}
	data := append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
	var rights []byte
	if len(m.fds) > 0 {
		rights = unix.UnixRights(m.fds...)
	}
	l.sending.Lock()
	defer l.sending.Unlock()
	// macOS refuses, rather than waits, while its small buffer has no room for descriptors.
	n, _, err := l.WriteMsgUnix(data, rights, nil)
	for errors.Is(err, unix.EMSGSIZE) && runtime.GOOS == "darwin" {
		time.Sleep(time.Millisecond)
		n, _, err = l.WriteMsgUnix(data, rights, nil)
	}
	if err == nil && n < len(data) {
		_, err = l.Write(data[n:])
	}
	return err
}

// sendFiles sends a message with these files, which it leaves open and in their mode.
func (l *link) sendFiles(m message, files []*os.File) error {
	if len(files) == 0 {
		return l.send(m)
	}
	raw, err := files[0].SyscallConn()
	if err != nil {
		return err
	}
	closed := raw.Control(func(fd uintptr) {
		m.fds = append(m.fds, int(fd))
		err = l.sendFiles(m, files[1:])
	})
	return errors.Join(closed, err)
}

// receive sets Errno in a message whose descriptors this process had no room for.
func (l *link) receive() (m message, err error) {
	var length [4]byte
	control := make([]byte, unix.CmsgSpace(4*maxFiles))
	n, controlSize, flags, _, err := l.ReadMsgUnix(length[:], control)
	if err != nil {
		return m, err
	}
	fds := parseRights(control[:controlSize])
	err = l.readRest(length, n, &m)
	if flags&unix.MSG_CTRUNC != 0 {
		m.Errno = unix.EMFILE
	}
	if err != nil || m.Errno != 0 {
		closeAll(fds)
		return m, err
	}
	m.fds = fds
	return m, nil
}

func (l *link) readRest(length [4]byte, have int, into *message) error {
	if _, err := io.ReadFull(l, length[have:]); err != nil {
		return err
	}
	size := binary.BigEndian.Uint32(length[:])
	if size > maxMessage {
		return errors.New("the keeper's message is too long")
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(l, body); err != nil {
		return err
	}
	return json.Unmarshal(body, into)
}

func parseRights(control []byte) (fds []int) {
	parts, _ := unix.ParseSocketControlMessage(control)
	for i := range parts {
		more, _ := unix.ParseUnixRights(&parts[i])
		fds = append(fds, more...)
	}
	return fds
}

func closeAll(fds []int) {
	for _, fd := range fds {
		_ = unix.Close(fd)
	}
}
