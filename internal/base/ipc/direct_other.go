//go:build !linux

package ipc

import "io"

// Direct changes nothing here.
func Direct(stream io.ReadWriteCloser) io.ReadWriteCloser { return stream }
