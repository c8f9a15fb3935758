package documents

import (
	"errors"
	"strings"
	"time"
	"unicode"
)

// errFull ends a reading that has reached maxText or readingTime.
var errFull = errors.New("no room for more text")

// writer builds a document, line by line.
type writer struct {
	Document
	lines    int
	deadline time.Time
}

func newWriter() *writer { return &writer{deadline: time.Now().Add(readingTime)} }

// room returns errFull when the reading must end.
func (w *writer) room() error {
	if len(w.Text) >= maxText || time.Now().After(w.deadline) {
		return errFull
	}
	return nil
}

func (w *writer) section(name string) {
	name = printable(strings.ReplaceAll(name, "\n", " "))
	w.Sections = append(w.Sections, Section{Name: name, Offset: len(w.Text), Line: w.lines + 1})
	w.Text = append(w.Text, "["+name+"]\n"...)
	w.lines++
}

// line adds text, which may have several lines, unless it is blank.
func (w *writer) line(text string) {
	text = text[:min(len(text), max(0, maxText-len(w.Text)))]
	text = strings.TrimRightFunc(printable(text), unicode.IsSpace)
	if text != "" {
		w.Text = append(append(w.Text, text...), '\n')
		w.lines += 1 + strings.Count(text, "\n")
	}
}

// lacks notes something that the text leaves out.
func (w *writer) lacks(sentence string) {
	w.Missing = strings.TrimSpace(w.Missing + " " + sentence)
}

// printable drops control characters and soft hyphens, and mends bad UTF-8.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if (r < ' ' && r != '\n' && r != '\t') || r == '\u00AD' || r == '\uFEFF' {
			return -1
		}
		return r
	}, text)
}

// tableRow gives cells as one line of a Markdown table.
func tableRow(cells []string) string {
	var row strings.Builder
	for _, cell := range cells {
		if row.Len() > maxText {
			break
		}
		cell = strings.ReplaceAll(strings.TrimSpace(cell), "|", `\|`)
		row.WriteString("| " + strings.ReplaceAll(cell, "\n", "<br>") + " ")
	}
	return row.String() + "|"
}
