//go:build purego && (darwin || windows || (linux && gtk3))

// Deskrig-companion is the overlay. The daemon starts it: run `deskrig companion`.
package main

import "github.com/deskrig/deskrig/internal/companion/overlay/window"

func main() { window.Main() }
