package documents

import (
	"cmp"
	"encoding/xml"
	"errors"
	"strconv"
	"strings"
)

const (
	// maxColumns is the most that a table of Word has.
	maxColumns = 63

	// maxNesting is far more tables and text boxes inside each other than Word can show.
	maxNesting = 200
)

// flow turns paragraphs and tables into lines. Word's own elements and those of
// drawings and slides have the same local names: p, t, br, tr and tc.
type flow struct {
	out   *writer
	links *relationships
	lists *numbering

	// label, if set, is a line that goes before the first text.
	label string

	// Both are stacks: a text box has paragraphs inside one, and a cell may have a table.
	paragraphs []*paragraph
	rows       []*row

	// prefix starts the next paragraph, as a footnote's number does.
	prefix string
}

type paragraph struct {
	text strings.Builder
	paragraphProperties

	// link is the address of the hyperlink that is open.
	link string
}

type row struct {
	cells []string

	// cell has the current cell's lines, and span counts its columns.
	cell []string
	span int
}

func (f *flow) visit(part *xmlPart, token xml.Token) error {
	switch element := token.(type) {
	case xml.StartElement:
		return f.start(part, element)
	case xml.EndElement:
		f.end(element.Name.Local)
	}
	return nil
}

func (f *flow) start(part *xmlPart, element xml.StartElement) error {
	if len(f.paragraphs)+len(f.rows) > maxNesting {
		return errors.New("its elements are nested too deeply")
	}
	switch element.Name.Local {
	case "Fallback", "moveFrom", "del", "rt", "rPh":
		// A second form of the same, text that tracked changes removed, and phonetic guides.
		return part.Skip()
	case "fld":
		if attribute(element, "type") == "slidenum" {
			return part.Skip()
		}
	case "p", "text": // the second is a comment in a sheet or on a slide
		f.paragraphs = append(f.paragraphs, &paragraph{})
		f.add(f.prefix)
		f.prefix = ""
		if element.Name.Local == "text" && strings.Contains(element.Name.Space, "presentationml") {
			text, err := part.text(element)
			f.add(text)
			f.end("text")
			return err
		}
	case "footnote", "endnote":
		f.prefix = ""
		if attribute(element, "type") != "" { // a separator
			return part.Skip()
		}
		f.prefix = noteMark(element) + ": "
	case "comment":
		if about := cmp.Or(attribute(element, "ref"), attribute(element, "author")); about != "" {
			f.prefix = about + ": "
		}
	case "strCache": // the name of a chart's series, or its categories
		var names struct {
			List []string `xml:"pt>v"`
		}
		err := part.DecodeElement(&names, &element)
		f.emit(strings.Join(names.List, ", "))
		return err
	case "tr":
		f.rows = append(f.rows, &row{})
	case "gridBefore", "gridSpan":
		f.spanColumns(element)
	default:
		if len(f.paragraphs) > 0 {
			return f.startInParagraph(part, element)
		}
	}
	return nil
}

func (f *flow) startInParagraph(part *xmlPart, element xml.StartElement) error {
	p := top(f.paragraphs)
	switch element.Name.Local {
	case "t":
		text, err := part.text(element)
		f.add(text)
		return err
	case "pPr":
		return part.DecodeElement(&p.paragraphProperties, &element)
	case "tab", "ptab":
		f.add("\t")
	case "br", "cr":
		f.add("\n")
	case "noBreakHyphen":
		f.add("-")
	case "footnoteReference", "endnoteReference":
		f.add(noteMark(element))
	case "hyperlink":
		p.link = f.links.targets[relationshipID(element.Attr)]
	}
	return nil
}

// noteMark gives [^1] for a footnote or its reference, and [^e1] for an endnote.
func noteMark(element xml.StartElement) string {
	if strings.HasPrefix(element.Name.Local, "end") {
		return "[^e" + attribute(element, "id") + "]"
	}
	return "[^" + attribute(element, "id") + "]"
}

// spanColumns keeps later cells in their columns, after a merged cell or a late start.
func (f *flow) spanColumns(element xml.StartElement) {
	if len(f.rows) == 0 {
		return
	}
	r := top(f.rows)
	count, _ := strconv.Atoi(attribute(element, "val"))
	count = min(max(count, 0), maxColumns)
	if element.Name.Local == "gridBefore" {
		r.cells = make([]string, count)
	} else {
		r.span = count
	}
}

func (f *flow) end(name string) {
	switch {
	case (name == "p" || name == "text") && len(f.paragraphs) > 0:
		p := pop(&f.paragraphs)
		marker := f.lists.marker(p.paragraphProperties)
		if text := p.text.String(); strings.TrimSpace(text) != "" {
			f.emit(marker + text)
		}
	case name == "hyperlink" && len(f.paragraphs) > 0:
		if p := top(f.paragraphs); p.link != "" && !strings.HasSuffix(p.text.String(), p.link) {
			f.add(" <" + p.link + ">")
		}
	case name == "tc" && len(f.rows) > 0:
		r := top(f.rows)
		r.cells = append(r.cells, strings.Join(r.cell, "\n"))
		r.cells = append(r.cells, make([]string, max(0, r.span-1))...)
		r.cell = nil
		r.span = 0
	case name == "tr" && len(f.rows) > 0:
		cells := pop(&f.rows).cells
		if len(f.rows) > 0 {
			f.emit(strings.Join(cells, "\t")) // a table inside a cell
		} else if len(cells) > 0 {
			f.emit(tableRow(cells))
		}
	}
}

func (f *flow) add(text string) { top(f.paragraphs).text.WriteString(text) }

// emit gives a line to the cell that it is in, or else to the document.
func (f *flow) emit(line string) {
	if len(f.rows) > 0 {
		r := top(f.rows)
		r.cell = append(r.cell, line)
		return
	}
	f.out.line(f.label)
	f.label = ""
	f.out.line(line)
}

func top[T any](stack []T) T { return stack[len(stack)-1] }

func pop[T any](stack *[]T) T {
	last := top(*stack)
	*stack = (*stack)[:len(*stack)-1]
	return last
}
