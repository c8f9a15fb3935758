package ipc

import (
	"context"
	"errors"
	"net"
	"path/filepath"
	"strings"

	"github.com/Microsoft/go-winio"
	"golang.org/x/sys/windows"
)

// Address returns where the daemon of a home folder listens.
func Address(home string) string {
	return `\\.\pipe\deskrig-` + shortName(strings.ToLower(filepath.Clean(home)))
}

// Listen creates the pipe, owned by this user and open to nobody else.
func Listen(home string) (net.Listener, error) {
	user, err := currentUser()
	if err != nil {
		return nil, err
	}
	return winio.ListenPipe(Address(home), &winio.PipeConfig{
		SecurityDescriptor: "O:" + user.String() + "D:P(A;;GA;;;" + user.String() + ")",
		InputBufferSize:    64 << 10,
		OutputBufferSize:   64 << 10,
	})
}

// Dial connects to the pipe, if this user owns it: pipe names are shared by
// all users, and a caller sends its environment.
func Dial(ctx context.Context, home string) (net.Conn, error) {
	user, err := currentUser()
	if err != nil {
		return nil, err
	}
	conn, err := winio.DialPipeContext(ctx, Address(home))
	if err != nil {
		return nil, err
	}
	security, err := windows.GetSecurityInfo(handle(conn), windows.SE_KERNEL_OBJECT, windows.OWNER_SECURITY_INFORMATION)
	if err == nil {
		var owner *windows.SID
		if owner, _, err = security.Owner(); err == nil && !owner.Equals(user) {
			err = errors.New("the pipe belongs to another user")
		}
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// Peer returns the client process of an accepted connection.
func Peer(conn net.Conn) (int, error) {
	var pid uint32
	err := windows.GetNamedPipeClientProcessId(handle(conn), &pid)
	return int(pid), err
}

func handle(conn net.Conn) windows.Handle {
	return windows.Handle(conn.(interface{ Fd() uintptr }).Fd())
}

func currentUser() (*windows.SID, error) {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return nil, err
	}
	return user.User.Sid, nil
}
