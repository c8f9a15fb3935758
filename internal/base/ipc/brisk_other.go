//go:build !linux

package ipc

import "io"

// Brisk returns the stream: only Linux has a way to speed it up.
func Brisk(stream io.ReadWriteCloser) io.ReadWriteCloser { return stream }
