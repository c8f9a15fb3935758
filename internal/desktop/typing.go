package desktop

import (
	"context"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/keys"
)

const (
	// MaxTyped is the most characters that one call types.
	MaxTyped = 50_000

	// The system takes keys far faster than an app does, and what has been
	// queued cannot be stopped. So long text goes in bursts, with rests.
	burst      = 256
	burstPause = 40 * time.Millisecond
)

// Press presses keys together and releases them.
func (c *Controller) Press(ctx context.Context, chord ...keys.Key) error {
	// Which key makes such a character, if any, is the layout's business.
	if key := chord[0]; len(chord) == 1 && key.Char != 0 && (key.Shifted || key.Evdev == keys.None) {
		return c.Type(ctx, key.Name)
	}
	if _, err := c.checkTarget(ctx, nil); err != nil {
		return err
	}
	return c.send(ctx, driver.Tap(chord...)...)
}

// CheckText returns why text cannot be typed, or nil. It quotes none of it.
func CheckText(text string) error {
	if utf8.RuneCountInString(text) > MaxTyped {
		return fault.New(fault.TooLarge, "The text is over %d characters. Type it in parts, or use clipboard_write and paste it.", MaxTyped)
	}
	if at := strings.IndexFunc(text, func(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune("\t\n\r", r) }); at >= 0 {
		return fault.New(fault.InvalidArgument,
			"The text has a control character at byte %d. Press such keys with keyboard_press or keyboard_hotkey.", at)
	}
	return nil
}

// Type enters text. A line end is the Enter key, and a tab the Tab key.
func (c *Controller) Type(ctx context.Context, text string) error {
	return c.enter(ctx, text, keys.Named("enter"))
}

func (c *Controller) enter(ctx context.Context, text string, lineEnd ...keys.Key) error {
	if err := CheckText(text); err != nil {
		return err
	}
	chars := []rune(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
	for typed, pausedAt := 0, 0; typed < len(chars); {
		var err error
		if typed-pausedAt >= burst {
			pausedAt, err = typed, driver.Pause(ctx, burstPause)
		}
		piece := nextPiece(chars[typed:], burst)
		if paster, ok := c.desk.driver.(driver.Paster); ok && len(piece) == burst && paster.Pastes(ctx, string(piece)) {
			piece = nextPiece(chars[typed:], MaxTyped)
		}
		switch {
		case err != nil:
		case piece[0] == '\n':
			err = c.Press(ctx, lineEnd...)
		case piece[0] == '\t':
			err = c.Press(ctx, keys.Named("tab"))
		default:
			if _, err = c.checkTarget(ctx, nil); err == nil {
				err = c.desk.driver.Type(ctx, string(piece))
				c.desk.markSent()
			}
		}
		if err != nil {
			known := fault.From(err)
			if typed == 0 {
				return known
			}
			return fault.New(known.Code, "%w The first %d of %d characters were typed.", known, typed, len(chars)).With("typed", typed)
		}
		typed += len(piece)
	}
	return nil
}

// nextPiece returns a line end, a tab, or up to so many other characters.
func nextPiece(chars []rune, most int) []rune {
	for i, char := range chars {
		if char == '\n' || char == '\t' || i == most {
			return chars[:max(i, 1)]
		}
	}
	return chars
}
