//go:build !(purego && (darwin || windows || (linux && gtk3)))

// Deskrig-companion is the overlay. Its window needs the build tags purego and,
// on Linux, gtk3; without them it only says so.
package main

import (
	"fmt"
	"os"

	"github.com/deskrig/deskrig/internal/companion/overlay"
)

func main() {
	fmt.Fprintln(os.Stderr, overlay.Complaint+overlay.Program, "was built without its window.", overlay.Install)
	os.Exit(1)
}
