//go:build unix

package ipc

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"
)

// maxPath is below the 104 bytes of a socket address on macOS.
const maxPath = 100

const daemonName = "daemon"

// Address returns where the daemon of a home folder listens.
func Address(home string) string { return AddressOf(home, daemonName) }

// AddressOf is Address for another of the home folder's processes.
func AddressOf(home, name string) string {
	path := filepath.Join(home, name+".sock")
	if len(path) <= maxPath {
		return path
	}
	if name != daemonName {
		home = path
	}
	// Not TMPDIR: callers with different values must find the same daemon.
	return fmt.Sprintf("/tmp/deskrig-%d/%s.sock", os.Getuid(), shortName(home))
}

// Listen binds the endpoint, replacing a dead daemon's. The caller must hold
// the daemon's lock.
func Listen(home string) (net.Listener, error) { return ListenAs(home, daemonName) }

// ListenAs is Listen for another of the home folder's processes.
func ListenAs(home, name string) (net.Listener, error) {
	path := AddressOf(home, name)
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if dir != filepath.Clean(home) {
		info, err := os.Lstat(dir)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() || info.Mode().Perm() != 0o700 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
			return nil, fmt.Errorf("%s is not a private folder of this user; remove it, or use a shorter DESKRIG_HOME", dir)
		}
	}
	if err := os.Remove(path); err != nil && !os.IsNotExist(err) {
		return nil, err
	}
	return net.Listen("unix", path)
}

// Dial connects to the endpoint, if this user's own process listens there.
func Dial(ctx context.Context, home string) (net.Conn, error) { return DialAs(ctx, home, daemonName) }

// DialAs is Dial for another of the home folder's processes.
func DialAs(ctx context.Context, home, name string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", AddressOf(home, name))
	if err != nil {
		return nil, err
	}
	if _, err := Peer(conn); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// Peer returns the process at the other end, or an error if it is another
// user's.
func Peer(conn net.Conn) (pid int, err error) {
	raw, err := conn.(*net.UnixConn).SyscallConn()
	if err != nil {
		return 0, err
	}
	var uid int
	if controlErr := raw.Control(func(fd uintptr) { pid, uid, err = credentials(int(fd)) }); controlErr != nil {
		return 0, controlErr
	}
	if err == nil && uid != os.Geteuid() {
		err = fmt.Errorf("the other end of the socket belongs to user %d", uid)
	}
	return pid, err
}
