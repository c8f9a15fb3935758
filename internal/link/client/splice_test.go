//go:build unix

package client

import (
	"bytes"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/deskrig/deskrig/internal/link/wire"
)

// slowScreen gives the copy of the input time to fail between two writes.
type slowScreen struct{ shown bytes.Buffer }

func (s *slowScreen) Write(output []byte) (int, error) {
	time.Sleep(10 * time.Millisecond)
	return s.shown.Write(output)
}

func TestStreamThatEndsWithInputUnreadLosesNoOutput(t *testing.T) {
	for name, lateInput := range map[string]string{"input ended before": "", "input goes on": "more"} {
		t.Run(name, func(t *testing.T) {
			ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
			if err != nil {
				t.Fatal(err)
			}
			ours, daemon := os.NewFile(uintptr(ends[0]), "ours"), os.NewFile(uintptr(ends[1]), "daemon")
			output := strings.Repeat("x", 4096)
			_, _ = ours.WriteString("never read")
			_, _ = daemon.WriteString(output)
			daemon.Close()

			keys, typing := io.Pipe()
			defer typing.Close()
			conn, screen := wire.NewConn(narrow{ours}), new(slowScreen)
			err = splice(t.Context(), conn, struct {
				io.Reader
				io.Writer
			}{io.MultiReader(strings.NewReader(lateInput), keys), screen})
			if err != nil || screen.shown.String() != output {
				t.Errorf("got %d of %d bytes, and %v", screen.shown.Len(), len(output), err)
			}
		})
	}
}

// narrow makes a short output take several reads.
type narrow struct{ io.ReadWriteCloser }

func (n narrow) Read(into []byte) (int, error) {
	return n.ReadWriteCloser.Read(into[:min(len(into), 512)])
}
