package ports

import (
	"bufio"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"math"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// A set of TCP states is a bit for each.
const (
	stateListen = 10
	anyState    = 1<<14 - 1
)

// Sizes of inet_diag_sockid, inet_diag_req_v2 and inet_diag_msg, from sock_diag(7).
const (
	idSize      = 48
	requestSize = 56
	replySize   = 72
)

// table returns the TCP sockets that are in these states. /proc/net/tcp walks
// every hash bucket, which takes milliseconds, so it serves only kernels
// without sock_diag, such as gVisor's.
func table(states uint32) ([]socket, error) {
	if sockets, err := diagTable(states); err == nil {
		return sockets, nil
	}
	return procTable(states)
}

func diagTable(states uint32) ([]socket, error) {
	fd, err := openDiag()
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	var sockets []socket
	for _, family := range []byte{unix.AF_INET, unix.AF_INET6} {
		if _, err := unix.Write(fd, diagRequest(family, unix.NLM_F_DUMP, states, [idSize]byte{})); err != nil {
			return nil, err
		}
		if sockets, err = readDump(fd, sockets); err != nil {
			return nil, err
		}
	}
	return sockets, nil
}

func openDiag() (int, error) {
	return unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
}

func diagRequest(family byte, flags uint16, states uint32, id [idSize]byte) []byte {
	request := make([]byte, unix.SizeofNlMsghdr+requestSize)
	binary.NativeEndian.PutUint32(request[0:], uint32(len(request)))
	binary.NativeEndian.PutUint16(request[4:], unix.SOCK_DIAG_BY_FAMILY)
	binary.NativeEndian.PutUint16(request[6:], unix.NLM_F_REQUEST|flags)
	body := request[unix.SizeofNlMsghdr:]
	body[0], body[1] = family, unix.IPPROTO_TCP
	binary.NativeEndian.PutUint32(body[4:], states)
	copy(body[8:], id[:])
	return request
}

// OtherUser reports that the end at from, of a loopback IPv4 connection, is
// known to be neither this user's nor root's.
func OtherUser(from, to netip.AddrPort) bool {
	fd, err := openDiag()
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	var id [idSize]byte
	binary.BigEndian.PutUint16(id[0:], from.Port())
	binary.BigEndian.PutUint16(id[2:], to.Port())
	copy(id[4:], from.Addr().Unmap().AsSlice())
	copy(id[20:], to.Addr().Unmap().AsSlice())
	// Naming the interface also finds a socket that is bound to it. Loopback is always the first.
	binary.NativeEndian.PutUint32(id[36:], 1)
	binary.NativeEndian.PutUint64(id[40:], math.MaxUint64) // INET_DIAG_NOCOOKIE
	if _, err := unix.Write(fd, diagRequest(unix.AF_INET, 0, anyState, id)); err != nil {
		return false
	}
	reply := make([]byte, 8<<10)
	if n, _ := unix.Read(fd, reply); n < unix.SizeofNlMsghdr+replySize || binary.NativeEndian.Uint16(reply[4:]) != unix.SOCK_DIAG_BY_FAMILY {
		return false
	}
	uid := int(binary.NativeEndian.Uint32(reply[unix.SizeofNlMsghdr+64:]))
	return uid != 0 && uid != os.Geteuid()
}

func readDump(fd int, sockets []socket) ([]socket, error) {
	// netlink(7) asks for 8 KiB or a page; the kernel never exceeds 8 KiB
	// unless the reader has offered more.
	buffer := make([]byte, 8<<10)
	for {
		n, err := unix.Read(fd, buffer)
		if err != nil {
			return nil, err
		}
		messages, err := syscall.ParseNetlinkMessage(buffer[:n])
		if err != nil {
			return nil, err
		}
		for _, m := range messages {
			switch {
			case m.Header.Type == unix.NLMSG_DONE && (len(m.Data) < 4 || binary.NativeEndian.Uint32(m.Data) == 0):
				return sockets, nil
			case m.Header.Type != unix.SOCK_DIAG_BY_FAMILY || len(m.Data) < replySize:
				return nil, errors.ErrUnsupported
			}
			source := m.Data[8:24]
			if m.Data[0] == unix.AF_INET {
				source = source[:4]
			}
			address, _ := netip.AddrFromSlice(source)
			sockets = append(sockets, socket{
				local:     netip.AddrPortFrom(address, binary.BigEndian.Uint16(m.Data[4:])),
				listening: m.Data[1] == stateListen,
				key:       binary.NativeEndian.Uint32(m.Data[68:]),
			})
		}
	}
}

func procTable(states uint32) ([]socket, error) {
	var sockets []socket
	for _, name := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		file, err := os.Open(name)
		if err != nil && strings.HasSuffix(name, "6") {
			break // IPv6 is off
		} else if err != nil {
			return nil, fault.New(fault.Unavailable, "The system does not show its ports (%w). Mount /proc.", err)
		}
		for lines := bufio.NewScanner(file); lines.Scan(); {
			if s, state, ok := parseRow(lines.Text()); ok && states&(1<<state) != 0 {
				sockets = append(sockets, s)
			}
		}
		file.Close()
	}
	return sockets, nil
}

func parseRow(line string) (s socket, state uint64, ok bool) {
	fields := strings.Fields(line)
	if len(fields) < 10 {
		return s, 0, false
	}
	host, portText, _ := strings.Cut(fields[1], ":")
	// The address is printed as 32-bit words in the machine's byte order.
	raw, _ := hex.DecodeString(host)
	for i := 0; i+4 <= len(raw); i += 4 {
		binary.NativeEndian.PutUint32(raw[i:], binary.BigEndian.Uint32(raw[i:]))
	}
	address, ok := netip.AddrFromSlice(raw)
	port, _ := strconv.ParseUint(portText, 16, 16)
	state, _ = strconv.ParseUint(fields[3], 16, 8)
	inode, _ := strconv.ParseUint(fields[9], 10, 32)
	return socket{local: netip.AddrPortFrom(address, uint16(port)), listening: state == stateListen, key: uint32(inode)}, state, ok
}
