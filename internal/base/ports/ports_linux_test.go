package ports

import (
	"net"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

func TestEveryTableAgrees(t *testing.T) {
	tables := map[string]func(*testing.T) ([]socket, error){
		"sock_diag": func(*testing.T) ([]socket, error) { return diagTable(1 << stateListen) },
		"proc":      func(*testing.T) ([]socket, error) { return procTable(1 << stateListen) },
		"lsof": func(t *testing.T) ([]socket, error) {
			if _, err := exec.LookPath("lsof"); err != nil && os.Getenv("CI") == "" {
				t.Skip("lsof is not installed")
			}
			return lsofListeners(t.Context())
		},
	}
	for name, read := range tables {
		for _, host := range []string{"127.0.0.1", "::1"} {
			t.Run(name+" "+host, func(t *testing.T) {
				l, _ := listen(t, host)
				want := netip.MustParseAddrPort(l.Addr().String())
				sockets, err := read(t)
				if !slices.ContainsFunc(sockets, func(s socket) bool { return s.local == want && s.listening && s.key != 0 }) {
					t.Errorf("%v is not in %v (%v)", want, sockets, err)
				}
			})
		}
	}
}

func TestABoundPortIsTakenBeforeItListens(t *testing.T) {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(fd)
	if err := unix.Bind(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}); err != nil {
		t.Fatal(err)
	}
	address, _ := unix.Getsockname(fd)
	port := address.(*unix.SockaddrInet4).Port
	if use, err := Check(t.Context(), port); err != nil || !use.Taken || len(use.Addresses) > 0 || Listening(t.Context(), port) {
		t.Errorf("Check = %+v, %v", use, err)
	}
}

func TestOtherUserTellsWhoseAConnectionIs(t *testing.T) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	conn, err := net.DialTCP("tcp4", nil, listener.Addr().(*net.TCPAddr))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	from, to := conn.LocalAddr().(*net.TCPAddr).AddrPort(), conn.RemoteAddr().(*net.TCPAddr).AddrPort()
	if OtherUser(from, to) {
		t.Error("our own connection passed for another user's")
	}
	file, err := conn.File()
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := diagTable(anyState); err != nil || file.Chown(os.Geteuid()+1, -1) != nil {
		t.Skip("giving a socket away takes root, and seeing it sock_diag")
	}
	if !OtherUser(from, to) || OtherUser(to, from) {
		t.Error("the end that was given away is not the one that is told as another user's")
	}
}

func TestAServersWorkersHoldItsPortButTheirParentIsNamed(t *testing.T) {
	listener, port := listen(t, "127.0.0.1")
	file, err := listener.(*net.TCPListener).File()
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	worker := exec.Command("sleep", "600")
	worker.ExtraFiles = []*os.File{file}
	if err := worker.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = worker.Process.Kill(); _ = worker.Wait() }()
	if use, _ := Check(t.Context(), port); use.PID != os.Getpid() || !slices.Contains(Holders(t.Context(), port), worker.Process.Pid) {
		t.Errorf("Check = %+v, Holders = %v", use, Holders(t.Context(), port))
	}
}

func FuzzParseRow(f *testing.F) {
	f.Add("   0: 0100007F:1F90 00000000:0000 0A 00000000:00000000 00:00000000 00000000  1000 0 12345 1")
	f.Fuzz(func(t *testing.T, line string) {
		if s, state, ok := parseRow(line); ok && (!s.local.IsValid() || s.listening != (state == stateListen)) {
			t.Errorf("%q gave %+v in state %d", line, s, state)
		}
	})
}
