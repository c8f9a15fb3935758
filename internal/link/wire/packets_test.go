package wire

import (
	"bufio"
	"bytes"
	"io"
	"testing"
)

// noisy is a pipe to which another program writes before each write.
type noisy struct {
	bytes.Buffer
	noise []byte
}

func (n *noisy) Write(data []byte) (int, error) {
	n.Buffer.Write(n.noise)
	return n.Buffer.Write(data)
}

func (*noisy) Close() error { return nil }

func FuzzPacketsCarryAnythingPastAnyNoise(f *testing.F) {
	f.Add([]byte("reply"), []byte("Welcome\n"), uint8(1))
	f.Add([]byte(packetMarker+"\x00\x09 within"), []byte(packetMarker[:3]), uint8(255))
	f.Fuzz(func(t *testing.T, data, noise []byte, times uint8) {
		data = bytes.Repeat(data, 4*int(times))
		pipe := &noisy{noise: noise}
		if n, err := (packetWriter{pipe}).Write(data); n != len(data) || err != nil {
			t.Fatal(n, err)
		}
		got, err := io.ReadAll(&packetReader{from: bufio.NewReader(pipe)})
		if !bytes.Contains(noise, []byte(packetMarker)) && (err != nil || !bytes.Equal(got, data)) {
			t.Errorf("%d bytes became %d: %v", len(data), len(got), err)
		}
	})
}
