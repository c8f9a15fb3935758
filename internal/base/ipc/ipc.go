// Package ipc is the daemon's private endpoint: a Unix socket or a named pipe
// that only its owner can use. It knows nothing of what is said over it.
package ipc

import (
	"crypto/sha256"
	"encoding/hex"
)

// shortName stands for a home folder where its path will not fit.
func shortName(home string) string {
	sum := sha256.Sum256([]byte(home))
	return hex.EncodeToString(sum[:12])
}
