package driver

import (
	"slices"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
)

const (
	// MaxKept bounds the copy of a selection that a paste borrows, in all its formats.
	MaxKept = 128 << 20
	// OwnerTimeout is how long a selection's owner may take over one step.
	OwnerTimeout = 5 * time.Second

	// PlainText is the format that Wayland and newer X11 apps paste.
	PlainText = "text/plain;charset=utf-8"
	// SecretHint is a format that asks clipboard managers to keep no history.
	SecretHint = "x-kde-passwordManagerHint"
)

// TextFormats returns a text as a paste offers it.
func TextFormats(text string) map[string][]byte {
	return map[string][]byte{PlainText: []byte(text), "UTF8_STRING": []byte(text), SecretHint: []byte("secret")}
}

// WorthKeeping reports whether one of a selection's formats holds data of its own.
func WorthKeeping(format string, all []string) bool {
	switch format {
	case "", "TARGETS", "MULTIPLE", "TIMESTAMP", "SAVE_TARGETS", "DELETE", "INSERT_SELECTION", "INSERT_PROPERTY", "PIXMAP", "BITMAP", "DRAWABLE":
		return false // X11's questions and orders
	case "image/png", "image/svg+xml":
		return true
	}
	// Toolkits convert a picture to a dozen formats on demand, slowly.
	return !strings.HasPrefix(format, "image/") || !slices.Contains(all, "image/png")
}

// MainFormat picks the format to keep where only one can be. It is "" for a
// secret, which would lose its hint and so enter a clipboard manager's history.
func MainFormat(all []string) string {
	if len(all) == 0 || slices.Contains(all, SecretHint) {
		return ""
	}
	for _, format := range []string{"text/uri-list", "image/png", "UTF8_STRING", PlainText, "text/plain"} {
		if slices.Contains(all, format) {
			return format
		}
	}
	return all[0]
}

// ErrTooMuchToKeep is the error for a selection over MaxKept.
func ErrTooMuchToKeep() error {
	return fault.New(fault.TooLarge,
		"The text must be pasted, but the clipboard holds over %d MiB, too much to put back. Copy something smaller first.", MaxKept>>20)
}

// ErrOwnerSilent is the error for a selection that could not be copied.
func ErrOwnerSilent() error {
	return fault.New(fault.NotReady,
		"The text must be pasted, but the app that holds the clipboard does not hand over its contents to be kept. Nothing was lost; "+
			"try again, or copy something else first.")
}
