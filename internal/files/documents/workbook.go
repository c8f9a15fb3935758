package documents

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// workbook is what a sheet's cells refer to.
type workbook struct {
	strings []string

	// formats has the number format of each cell style.
	formats  []numberFormat
	from1904 bool
}

// richText is a string that may come in runs. Its phonetic guide is left out.
type richText struct {
	Plain string   `xml:"t"`
	Runs  []string `xml:"r>t"`
}

var escapedCharacter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`) })

func (r richText) String() string {
	text := r.Plain + strings.Join(r.Runs, "")
	if !strings.Contains(text, "_x") {
		return text
	}
	// Excel writes a control character, such as the CR of a pasted line, as _x000D_.
	return escapedCharacter().ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16)
		return string(rune(code))
	})
}

type cell struct {
	Reference string   `xml:"r,attr"`
	Type      string   `xml:"t,attr"`
	Style     int      `xml:"s,attr"`
	Value     string   `xml:"v"`
	Formula   string   `xml:"f"`
	Inline    richText `xml:"is"`
}

func (o *office) readWorkbook(main string) error {
	var index struct {
		Properties struct {
			Date1904 string `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []struct {
			Name       string     `xml:"name,attr"`
			State      string     `xml:"state,attr"`
			Attributes []xml.Attr `xml:",any,attr"`
		} `xml:"sheets>sheet"`
	}
	if err := o.decode(main, &index); err != nil {
		return err
	}
	links := o.relationshipsOf(main)
	book := &workbook{formats: o.readFormats(links.first("styles"))}
	book.from1904, _ = strconv.ParseBool(index.Properties.Date1904)
	if part := links.first("sharedStrings"); o.parts[partKey(part)] != nil {
		if err := o.walk(part, book.addString); err != nil {
			return err
		}
	}
	for i, entry := range index.Sheets {
		name := fmt.Sprintf("sheet %d: %.100s", i+1, entry.Name)
		if strings.HasSuffix(strings.ToLower(entry.State), "hidden") {
			name += " (hidden)"
		}
		o.section(name)
		part := links.targets[relationshipID(entry.Attributes)]
		s := &sheet{book: book, out: o.writer}
		if err := o.walk(part, s.visit); err != nil {
			return err
		}
		if err := o.readAttached(o.relationshipsOf(part), nil); err != nil {
			return err
		}
	}
	return nil
}

func (b *workbook) addString(part *xmlPart, token xml.Token) error {
	element, ok := token.(xml.StartElement)
	if !ok || element.Name.Local != "si" {
		return nil
	}
	var text richText
	err := part.DecodeElement(&text, &element)
	b.strings = append(b.strings, text.String())
	return err
}

// text returns a cell's value, followed by its formula if it has one.
func (b *workbook) text(c *cell) string {
	text := c.Value
	switch c.Type {
	case "s":
		if i, err := strconv.Atoi(text); err == nil && i >= 0 && i < len(b.strings) {
			text = b.strings[i]
		}
	case "inlineStr":
		text = c.Inline.String()
	case "b":
		if truth, err := strconv.ParseBool(text); err == nil {
			text = strings.ToUpper(strconv.FormatBool(truth))
		}
	case "", "n":
		var format numberFormat
		if c.Style >= 0 && c.Style < len(b.formats) {
			format = b.formats[c.Style]
		}
		text = format.apply(text, b.from1904)
	}
	switch {
	case c.Formula == "":
		return text
	case text == "": // a library wrote it, and no program has worked it out yet
		return "=" + c.Formula
	}
	return text + " (=" + c.Formula + ")"
}

// sheet writes each row that has values as its number and its cells from column A on:
//
//	7 | Pears |  | 12 |
type sheet struct {
	book *workbook
	out  *writer

	row   int
	cells []string

	// column is that of the last cell read, and written that of the last in cells; both from 1.
	column, written int
}

func (s *sheet) visit(part *xmlPart, token xml.Token) error {
	switch element := token.(type) {
	case xml.StartElement:
		switch element.Name.Local {
		case "row":
			number, _ := strconv.Atoi(attribute(element, "r"))
			*s = sheet{book: s.book, out: s.out, row: cmp.Or(number, s.row+1), cells: s.cells[:0]}
		case "c":
			var c cell
			if err := part.DecodeElement(&c, &element); err != nil {
				return err
			}
			s.add(&c)
		}
	case xml.EndElement:
		if element.Name.Local == "row" && len(s.cells) > 0 {
			s.out.line(strconv.Itoa(s.row) + " " + tableRow(s.cells))
		}
	}
	return nil
}

func (s *sheet) add(c *cell) {
	// After more empty cells than this, a cell is named rather than counted up to.
	const maxEmpty = 50
	letters := strings.TrimRight(c.Reference, "0123456789")
	s.column = cmp.Or(columnNumber(letters), s.column+1)
	text := s.book.text(c)
	if text == "" {
		return
	}
	if empty := s.column - s.written - 1; empty > maxEmpty {
		text = letters + ": " + text
	} else {
		s.cells = append(s.cells, make([]string, max(empty, 0))...)
	}
	s.cells = append(s.cells, text)
	s.written = s.column
}

// columnNumber gives 1 for A and 27 for AA, and 0 for what is no column.
func columnNumber(letters string) (number int) {
	for _, letter := range letters {
		if letter < 'A' || letter > 'Z' || len(letters) > len("XFD") {
			return 0
		}
		number = 26*number + int(letter-'A') + 1
	}
	return number
}
