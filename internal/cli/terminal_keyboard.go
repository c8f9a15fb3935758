package cli

import (
	"bytes"
	"context"
	"io"
	"os"
	"sync/atomic"
)

// keyboard is standard input up to the key that detaches. It outlasts the streams that
// it feeds, since a read of standard input cannot be taken back.
type keyboard struct {
	keys chan []byte
	left atomic.Bool
}

// newKeyboard reads until ctx has ended and one more key has come. It calls leave for the key that detaches.
func newKeyboard(ctx context.Context, drive bool, leave func()) *keyboard {
	k := &keyboard{keys: make(chan []byte)}
	go func() {
		buffer := make([]byte, 4096)
		for !k.left.Load() {
			n, err := os.Stdin.Read(buffer)
			if err != nil {
				return // without input there is still something to watch
			}
			typed, _, detaches := bytes.Cut(buffer[:n], []byte{detachKey})
			if drive && len(typed) > 0 && !k.offer(ctx, bytes.Clone(typed)) {
				return
			}
			k.left.Store(detaches || (!drive && bytes.IndexByte(typed, ctrlC) >= 0))
		}
		// That this is taken shows that the keys before it have been passed on.
		patient, cancel := context.WithTimeout(ctx, detachLimit)
		defer cancel()
		k.offer(patient, nil)
		leave()
	}()
	return k
}

func (k *keyboard) offer(ctx context.Context, keys []byte) bool {
	select {
	case k.keys <- keys:
		return true
	case <-ctx.Done():
		return false
	}
}

// keyReader is a keyboard until done is closed. A read must have room for 4,096 bytes.
type keyReader struct {
	*keyboard
	done <-chan struct{}
}

func (r keyReader) Read(into []byte) (int, error) {
	select {
	case keys := <-r.keys:
		return copy(into, keys), nil
	case <-r.done:
		return 0, io.EOF
	}
}
