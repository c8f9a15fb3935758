package ipc

import (
	"bytes"
	"crypto/rand"
	"io"
	"os"
	"testing"
)

func TestBriskCarriesMoreThanAPipeHoldsAndReportsItsEnd(t *testing.T) {
	out, in, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	reader, writer, sent := Brisk(out), Brisk(in), make([]byte, 3<<20)
	rand.Read(sent)
	go func() {
		defer writer.Close()
		for _, part := range [][]byte{sent[:1], nil, sent[1:]} {
			if n, err := writer.Write(part); n != len(part) || err != nil {
				t.Errorf("wrote %d of %d: %v", n, len(part), err)
			}
		}
	}()
	if got, err := io.ReadAll(reader); err != nil || !bytes.Equal(got, sent) {
		t.Errorf("read %d bytes: %v", len(got), err)
	}
	reader.Close()
	if _, err := reader.Read(sent); err == nil {
		t.Error("a closed stream was read")
	}
}
