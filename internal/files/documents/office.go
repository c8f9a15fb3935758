package documents

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// An Office file (ECMA-376) is a zip of XML parts, which name each other in
// relationships. It is read with the standard library. The one well-kept library for
// any of the three formats, excelize, adds 2 ms and 1.3 MB to every start of the program.
type office struct {
	*writer
	parts map[string]*zip.File
}

func readOffice(w *writer, data []byte) error {
	// An encrypted file is wrapped in the container of the old binary formats.
	if bytes.HasPrefix(data, []byte("\xD0\xCF\x11\xE0")) {
		streamName, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().Bytes([]byte("EncryptedPackage"))
		if bytes.Contains(data, streamName) {
			return errEncrypted()
		}
		return fault.New(fault.InvalidArgument, ConvertFirst)
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if archive == nil {
		return err
	}
	o := &office{writer: w, parts: map[string]*zip.File{}}
	for _, file := range archive.File {
		o.parts[partKey(file.Name)] = file
	}
	main := o.relationshipsOf("").first("officeDocument")
	// The content decides, since files get the wrong extension.
	var root string
	err = o.walk(main, func(p *xmlPart, token xml.Token) error {
		if start, ok := token.(xml.StartElement); ok {
			root = start.Name.Local
			return io.EOF
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case root == "document":
		return o.readWord(main)
	case root == "workbook":
		return o.readWorkbook(main)
	case root == "presentation":
		return o.readPresentation(main)
	}
	return errors.New("it is no Word, Excel or PowerPoint file")
}

func partKey(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

// xmlPart is a part that is being read.
type xmlPart struct{ *xml.Decoder }

func (o *office) open(name string) (*xmlPart, error) {
	// Real parts shrink to a fiftieth at best. Package zip holds a part to its stated size.
	const maxRatio, alwaysFine = 200, 16 << 20
	file := o.parts[partKey(name)]
	switch {
	case file == nil:
		return nil, fmt.Errorf("the part %q is missing", name)
	case file.Flags&1 != 0:
		return nil, errEncrypted()
	case file.UncompressedSize64 > alwaysFine && file.UncompressedSize64/maxRatio > file.CompressedSize64:
		return nil, errTooLarge(fmt.Sprintf("a part would unpack to %d MiB, as in a zip bomb", file.UncompressedSize64>>20))
	}
	content, err := file.Open()
	if err != nil {
		return nil, err
	}
	decoder := xml.NewDecoder(transform.NewReader(content, unicode.BOMOverride(transform.Nop)))
	// A part is in UTF-8 or UTF-16, and is UTF-8 by now.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	return &xmlPart{decoder}, nil
}

// decode reads a small part into a struct.
func (o *office) decode(name string, into any) error {
	part, err := o.open(name)
	if err != nil {
		return err
	}
	return part.Decode(into)
}

// walk gives each token of a part to visit, until that returns io.EOF.
func (o *office) walk(name string, visit func(*xmlPart, xml.Token) error) error {
	const tokensPerCheck = 1024
	part, err := o.open(name)
	for count := 0; err == nil; count++ {
		var token xml.Token
		token, err = part.Token()
		if err == nil {
			err = visit(part, token)
		}
		if err == nil && (count%tokensPerCheck == 0 || len(o.Text) >= maxText) {
			err = o.room()
		}
	}
	if err == io.EOF { //nolint:errorlint // an unexpected end must not pass
		return nil
	}
	return err
}

// text returns the text of the element just started, and passes over the rest of it.
func (p *xmlPart) text(start xml.StartElement) (text string, err error) {
	err = p.DecodeElement(&text, &start)
	return text, err
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// relationshipID returns an element's r:id, which may stand beside a plain id.
func relationshipID(attributes []xml.Attr) string {
	for _, a := range attributes {
		if a.Name.Local == "id" && a.Name.Space != "" {
			return a.Value
		}
	}
	return ""
}

type relationship struct {
	ID string `xml:"Id,attr"`

	// Type is cut to its last word, such as "slide".
	Type string `xml:",attr"`

	// Target is a part's full name or, if TargetMode is "External", an address.
	Target     string `xml:",attr"`
	TargetMode string `xml:",attr"`
}

type relationships struct {
	List    []relationship `xml:"Relationship"`
	targets map[string]string
}

// relationshipsOf returns those of a part or, for "", of the whole file. A part need have none.
func (o *office) relationshipsOf(part string) *relationships {
	dir, name := path.Split(part)
	found := &relationships{targets: map[string]string{}}
	_ = o.decode(dir+"_rels/"+name+".rels", found)
	for i := range found.List {
		r := &found.List[i]
		r.Type = path.Base(r.Type)
		if r.TargetMode != "External" {
			r.Target = o.resolve(dir, r.Target)
		}
		found.targets[r.ID] = r.Target
	}
	return found
}

func (o *office) resolve(dir, target string) string {
	if !strings.HasPrefix(target, "/") {
		target = path.Join(dir, target)
	}
	if unescaped, err := url.PathUnescape(target); err == nil && o.parts[partKey(target)] == nil {
		return unescaped
	}
	return target
}

func (r *relationships) first(kind string) string {
	for _, each := range r.List {
		if each.Type == kind {
			return each.Target
		}
	}
	return ""
}

// readAttached adds the text of the parts that hang on another: notes, comments and the like.
func (o *office) readAttached(links *relationships, lists *numbering) error {
	labels := map[string]string{
		"header": "header", "footer": "footer", "footnotes": "footnotes", "endnotes": "endnotes", "comments": "comments",
		"notesSlide": "notes", "drawing": "drawing", "diagramData": "diagram", "chart": "chart",
	}
	for _, link := range links.List {
		label := labels[link.Type]
		if label == "" || o.parts[partKey(link.Target)] == nil {
			continue
		}
		f := &flow{links: o.relationshipsOf(link.Target), lists: lists, out: o.writer, label: "[" + label + "]"}
		if err := o.walk(link.Target, f.visit); err != nil {
			return err
		}
	}
	return nil
}

func (o *office) readWord(main string) error {
	links := o.relationshipsOf(main)
	lists := o.readNumbering(links)
	body := &flow{links: links, lists: lists, out: o.writer}
	if err := o.walk(main, body.visit); err != nil {
		return err
	}
	if err := o.readAttached(links, lists); err != nil {
		return err
	}
	if len(o.Text) == 0 && links.first("image") != "" {
		o.lacks("It has pictures and no text, as a scan does. Unzip it to get them.")
	}
	return nil
}

func (o *office) readPresentation(main string) error {
	var presentation struct {
		Slides []struct {
			Attributes []xml.Attr `xml:",any,attr"`
		} `xml:"sldIdLst>sldId"`
	}
	if err := o.decode(main, &presentation); err != nil {
		return err
	}
	slides := o.relationshipsOf(main)
	for i, slide := range presentation.Slides {
		o.section(fmt.Sprintf("slide %d", i+1))
		part := slides.targets[relationshipID(slide.Attributes)]
		body := &flow{links: o.relationshipsOf(part), out: o.writer}
		if err := o.walk(part, body.visit); err != nil {
			return err
		}
		if err := o.readAttached(body.links, nil); err != nil {
			return err
		}
	}
	return nil
}
