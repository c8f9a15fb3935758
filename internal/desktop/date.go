package desktop

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/a11y"
	"github.com/deskrig/deskrig/internal/desktop/driver"
)

// datePart is one box of a web page's field for a date or time.
type datePart int

const (
	year datePart = iota
	month
	day
	hour24
	hour12
	minute
	second
	dayPeriod
)

// dateParts tells what each box holds. Their order and names follow the person's
// language, so their ranges must tell. A date always comes before a time.
func dateParts(maxima []float64) (parts []datePart, ok bool) {
	hasYear := slices.ContainsFunc(maxima, func(highest float64) bool { return highest > 1000 })
	for _, highest := range maxima {
		var part datePart
		switch {
		case highest > 1000:
			part = year
		case highest == 12 && hasYear && !slices.Contains(parts, month):
			part = month
		case highest >= 28 && highest <= 31:
			part = day
		case highest == 23, highest == 24:
			part = hour24
		case highest == 11, highest == 12:
			part = hour12
		case highest == 59 && !slices.Contains(parts, minute):
			part = minute
		case highest == 59:
			part = second
		case highest <= 2:
			part = dayPeriod
		default:
			return nil, false
		}
		if slices.Contains(parts, part) {
			return nil, false
		}
		parts = append(parts, part)
	}
	return parts, len(parts) > 0
}

// dateLayout is how HTML writes the value of a field with these parts.
func dateLayout(parts []datePart) string {
	layout := ""
	for _, piece := range []struct {
		part datePart
		text string
	}{{year, "2006"}, {month, "-01"}, {day, "-02"}, {minute, "T15:04"}, {second, ":05"}} {
		if slices.Contains(parts, piece.part) {
			layout += piece.text
		}
	}
	return strings.TrimPrefix(layout, "T")
}

func (p datePart) digits(t time.Time) string {
	return t.Format([...]string{year: "2006", month: "01", day: "02", hour24: "15", hour12: "03", minute: "04", second: "05",
		dayPeriod: ""}[p])
}

// parseDate reads a value in the first layout that fits.
func parseDate(text string, layouts ...string) (time.Time, bool) {
	text = strings.Replace(strings.TrimSpace(text), " ", "T", 1)
	for _, layout := range layouts {
		if when, err := time.Parse(layout, text); err == nil {
			return when, true
		}
	}
	return time.Time{}, false
}

// maximumOf returns the highest value of a box. Firefox does not tell it, but its
// End key puts it in the box.
func (c *Controller) maximumOf(ctx context.Context, w driver.Window, box *a11y.Node) (float64, error) {
	if box.Max > 0 || box.Role != a11y.Spinbutton {
		return box.Max, nil
	}
	if err := c.focus(ctx, w, box.Element); err != nil {
		return 0, err
	}
	if err := c.pressEach(ctx, "end"); err != nil {
		return 0, err
	}
	c.desk.awaitInputHandled(ctx, w)
	now, err := box.Element.Inspect(ctx)
	if err != nil {
		return 0, err
	}
	highest, err := strconv.ParseFloat(now.Value, 64)
	if err != nil || len(now.Value) >= 4 { // the key leaves only the year as it is
		return 9999, nil
	}
	return highest, nil
}

// setDate types a date or time into its boxes.
func (c *Controller) setDate(ctx context.Context, w driver.Window, field a11y.Target, text string) error {
	if _, ok := parseDate(text, "2006-01-02", "2006-01", "15:04", "15:04:05", "2006-01-02T15:04", "2006-01-02T15:04:05"); !ok {
		return fault.New(fault.InvalidArgument, "That is no date or time. Write it as in 2026-12-31, 18:30 or 2026-12-31T18:30.")
	}
	n, err := c.desk.subtree(ctx, w, field)
	if err != nil {
		return err
	}
	var boxes []a11y.Element
	var maxima []float64
	for box := range n.All() {
		if box.Role != a11y.Spinbutton && box.Role != a11y.Textbox {
			continue
		}
		highest, err := c.maximumOf(ctx, w, box)
		if err != nil {
			return err
		}
		boxes = append(boxes, box.Element)
		maxima = append(maxima, highest)
	}
	parts, ok := dateParts(maxima)
	if !ok {
		return fault.New(fault.InvalidArgument, "The parts of the date %.80q cannot be told apart. Set each by its own ref.", field.Name)
	}
	layout := dateLayout(parts)
	when, ok := parseDate(text, layout)
	if !ok {
		example := time.Date(2026, time.December, 31, 18, 30, 0, 0, time.UTC).Format(layout)
		return fault.New(fault.InvalidArgument, "The date %.80q takes a value such as %s. Set it again with one.", field.Name, example)
	}
	for i, part := range parts {
		c.desk.awaitInputHandled(ctx, w)
		if err := c.focus(ctx, w, boxes[i]); err != nil {
			return err
		}
		switch {
		case part != dayPeriod:
			err = c.Type(ctx, part.digits(when))
		case when.Hour() < 12: // its words may be ones that no key types
			err = c.pressEach(ctx, "backspace", "up")
		default:
			err = c.pressEach(ctx, "backspace", "up", "up")
		}
		if err != nil {
			return err
		}
	}
	return nil
}
