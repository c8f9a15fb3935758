//go:build unix

package clipboard

import (
	"context"
	"io"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

// helper is a pair of programs that reach the clipboard. On X11 and Wayland
// the text lives in the process that offers it, so that cannot be the daemon,
// which exits when idle.
type helper struct {
	copy, paste []string
	// empty lists what paste prints when the clipboard holds no text.
	empty []string
	env   spawn.Env
}

func findHelper(env spawn.Env) (helper, error) {
	if runtime.GOOS == "darwin" {
		// Both take their encoding from the locale.
		return helper{copy: []string{"/usr/bin/pbcopy"}, paste: []string{"/usr/bin/pbpaste"}, env: env.With("LC_ALL", "en_US.UTF-8")}, nil
	}
	var candidates []helper
	install := "xclip"
	if env.Get("WAYLAND_DISPLAY") != "" {
		install = "wl-clipboard"
		candidates = append(candidates, helper{
			copy:  []string{"wl-copy", "--type", "text/plain;charset=utf-8"},
			paste: []string{"wl-paste", "--no-newline", "--type", "text"},
			empty: []string{"No selection", "Nothing is copied", "No suitable type", "not available as"},
		})
	}
	if env.Get("DISPLAY") != "" {
		candidates = append(candidates, helper{
			copy:  []string{"xclip", "-selection", "clipboard", "-in"},
			paste: []string{"xclip", "-selection", "clipboard", "-out"},
			empty: []string{"not available", "no owner", "cannot convert"},
		}, helper{
			copy:  []string{"xsel", "--clipboard", "--input"},
			paste: []string{"xsel", "--clipboard", "--output"},
		})
	}
	if len(candidates) == 0 {
		return helper{}, fault.New(fault.Unavailable,
			"There is no desktop session, so there is no clipboard. Set DISPLAY or WAYLAND_DISPLAY.")
	}
	for _, h := range candidates {
		if _, err := env.LookPath("", h.copy[0]); err == nil {
			// The copying program stays behind, so it gets none of the caller's keys.
			h.env = env.Only("PATH", "HOME", "TMPDIR", "DISPLAY", "XAUTHORITY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR")
			return h, nil
		}
	}
	return helper{}, fault.New(fault.Unavailable, "No clipboard program is installed. Install %s.", install)
}

func read(ctx context.Context, env spawn.Env) (string, error) {
	h, err := findHelper(env)
	if err != nil {
		return "", err
	}
	return h.read(ctx)
}

func (h helper) read(ctx context.Context) (string, error) {
	cmd := h.env.Command(ctx, h.paste[0], h.paste[1:]...)
	var complaint strings.Builder
	cmd.Stderr = &complaint
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", err
	}
	text, _ := io.ReadAll(io.LimitReader(out, MaxBytes+1)) // a failure shows in Wait
	out.Close()
	err = cmd.Wait()
	said := strings.TrimSpace(complaint.String())
	switch {
	case len(text) > MaxBytes:
		return "", tooLarge()
	case err == nil:
		return string(text), nil
	case ctx.Err() != nil:
		return "", fault.New(fault.Unavailable, "The program that owns the clipboard does not answer. Copy the text again.")
	case slices.ContainsFunc(h.empty, func(phrase string) bool { return strings.Contains(said, phrase) }):
		return "", nil
	}
	return "", fault.New(fault.Unavailable,
		"%s could not read the clipboard (%w: %s). Check that the desktop session is running.", h.paste[0], err, said)
}

// copyPlainText puts its standard input on a Mac's pasteboard.
const copyPlainText = `ObjC.import("AppKit");
const input = $.NSFileHandle.fileHandleWithStandardInput.readDataToEndOfFile;
const board = $.NSPasteboard.generalPasteboard;
board.clearContents;
if (!board.setDataForType(input, $.NSPasteboardTypeString)) throw new Error("the pasteboard refused the text");`

func write(ctx context.Context, env spawn.Env, text string) error {
	h, err := findHelper(env)
	if err != nil {
		return err
	}
	// pbcopy stores text that starts like RTF or PostScript as that, not as text.
	if runtime.GOOS == "darwin" && (strings.HasPrefix(text, `{\rtf`) || strings.HasPrefix(text, "%!")) {
		h.copy = []string{"/usr/bin/osascript", "-l", "JavaScript", "-e", copyPlainText}
	}
	cmd := h.env.Command(ctx, h.copy[0], h.copy[1:]...)
	cmd.Dir = "/"
	cmd.Stdin = strings.NewReader(text)
	if err := cmd.Run(); err != nil {
		return fault.New(fault.Unavailable,
			"%s could not set the clipboard (%w). Check that the desktop session is running.", h.copy[0], err)
	}
	// xclip and xsel return before the server has seen their claim. A clipboard
	// manager may rewrite the text, so a lasting difference is no failure.
	for pause := time.Millisecond; pause < time.Second; pause *= 2 {
		if got, err := h.read(ctx); err != nil || got == text {
			return err
		}
		time.Sleep(pause)
	}
	return nil
}
