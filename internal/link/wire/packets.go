package wire

import (
	"bufio"
	"encoding/binary"
	"io"
	"runtime"
)

// On a host, the daemon's output shares a pipe with whatever the login's rc files have
// left running, which may print at any time, also in the middle of a frame. So there the
// output travels in packets: packetMarker, a 16-bit length and that many bytes. Each is one
// write that a pipe keeps whole, and the reader drops whatever comes between them.
const (
	packetMarker = "\x00\xffdrig"
	packetHeader = len(packetMarker) + 2
)

// atomicWrite returns PIPE_BUF.
func atomicWrite() int {
	if runtime.GOOS == "darwin" {
		return 512
	}
	return 4096
}

// AskForPackets is for a client whose greeting offered them, before it sends anything else.
func (c *Conn) AskForPackets() error {
	c.Reader = bufio.NewReaderSize(&packetReader{from: c.Reader}, bufferSize)
	return c.Send(Frame{Header: Header{Op: OpPackets}})
}

// SendPackets is the answer to OpPackets.
func (c *Conn) SendPackets() {
	c.sending.Lock()
	defer c.sending.Unlock()
	c.WriteCloser = packetWriter{c.WriteCloser}
	c.out.Reset(c.WriteCloser)
}

type packetWriter struct{ io.WriteCloser }

func (w packetWriter) Write(data []byte) (written int, err error) {
	packet := make([]byte, 0, min(packetHeader+len(data), atomicWrite()))
	for written < len(data) {
		size := min(len(data)-written, cap(packet)-packetHeader)
		packet = binary.BigEndian.AppendUint16(append(packet[:0], packetMarker...), uint16(size))
		if _, err := w.WriteCloser.Write(append(packet, data[written:written+size]...)); err != nil {
			return written, err
		}
		written += size
	}
	return written, nil
}

type packetReader struct {
	from *bufio.Reader

	// left is what the present packet still holds.
	left int
}

func (r *packetReader) Read(into []byte) (int, error) {
	for r.left == 0 {
		if err := skipPast(r.from, packetMarker); err != nil {
			return 0, err
		}
		var length [2]byte
		if _, err := io.ReadFull(r.from, length[:]); err != nil {
			return 0, err
		}
		r.left = int(binary.BigEndian.Uint16(length[:]))
	}
	n, err := r.from.Read(into[:min(len(into), r.left)])
	r.left -= n
	return n, err
}

// skipPast reads to the end of a marker, whose first byte must not occur in it again.
func skipPast(from io.ByteReader, marker string) error {
	for matched := 0; matched < len(marker); {
		b, err := from.ReadByte()
		switch {
		case err != nil:
			return err
		case b == marker[matched]:
			matched++
		case b == marker[0]:
			matched = 1
		default:
			matched = 0
		}
	}
	return nil
}

// limitedBytes ends with errNotDeskrig after so many bytes.
type limitedBytes struct {
	from io.ByteReader
	left int
}

func (l *limitedBytes) ReadByte() (byte, error) {
	l.left--
	if l.left < 0 {
		return 0, errNotDeskrig
	}
	return l.from.ReadByte()
}
