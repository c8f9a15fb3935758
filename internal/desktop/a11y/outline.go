package a11y

import (
	"fmt"
	"image"
	"strings"
	"unicode/utf8"
)

// maxQuoted is how many characters of one text an outline shows.
const maxQuoted = 200

// Outline lists a tree one node to a line, leaving out mere containers. Ref
// names a node that can be acted on; locate gives a screen point as the reader
// of the outline knows it, if it has one.
func (t Tree) Outline(ref func(*Node) string, locate func(image.Point) (image.Point, bool)) Listing {
	o := outline{ref: ref, locate: locate}
	o.add(t.Root, 0, "")
	o.flush(0, "", nil)
	return Listing{Text: o.out.String(), headings: o.headings, indented: true}
}

type outline struct {
	ref      func(*Node) string
	locate   func(image.Point) (image.Point, bool)
	out      strings.Builder
	headings []heading
	// run is text that has yet to be ended by a block or a control.
	run strings.Builder
}

// add takes the name of the nearest line above, which its text need not repeat.
func (o *outline) add(n *Node, depth int, named string) {
	control := n.State&Control != 0 && n.Element != nil
	switch {
	case n.Role == Text:
		o.run.WriteString(n.Name)
		return
	case n.Role == Span && !control:
		for _, child := range n.Children {
			o.add(child, depth, named)
		}
		return
	}
	o.flush(depth, named, nil)
	if n.Role == Heading {
		o.headings = append(o.headings, heading{n, o.out.Len()})
	}
	bare := n.Role == Group || n.Role == Cell || n.Role == Image
	// A labelled block on the screen may be something to drag, or to drop on.
	labelled := n.Name != "" && (len(n.Children) == 0 || !n.Bounds.Empty())
	block := n
	if control || !bare || labelled {
		isPart := bare || n.Role == Row || depth == 0
		o.line(n, depth, n.Element != nil && (control || !isPart))
		depth, named, block = depth+1, n.Name, nil
	}
	if n.Role == Sheet {
		o.addCells(n, depth)
		return
	}
	for _, child := range n.Children {
		if child.Role != Text && child.Role != Span {
			block = nil // its centre may lie on that child
		}
		o.add(child, depth, named)
	}
	o.flush(depth, named, block)
}

// addCells lists a sheet a row to a line, as in: A2="tea" B2="6" formula="=C2*2".
func (o *outline) addCells(sheet *Node, depth int) {
	for _, row := range sheet.Children {
		var cells []string
		for _, cell := range row.Children {
			if cell.Formula != "" {
				cells = append(cells, cell.Name+"="+quote(cell.Value)+" formula="+quote(cell.Formula))
			} else if cell.Value != "" {
				cells = append(cells, cell.Name+"="+quote(cell.Value))
			}
		}
		if len(cells) > 0 {
			fmt.Fprintf(&o.out, "%*s%s\n", depth, "", strings.Join(cells, " "))
		}
	}
}

// flush ends a run of text. If that is all of a block, it has the block's place.
func (o *outline) flush(depth int, named string, block *Node) {
	if text := strings.TrimSpace(o.run.String()); text != "" && text != strings.TrimSpace(named) {
		fmt.Fprintf(&o.out, "%*s%s", depth, "", quote(text))
		o.endLine(block)
	}
	o.run.Reset()
}

func (o *outline) line(n *Node, depth int, withRef bool) {
	fmt.Fprintf(&o.out, "%*s%s", depth, "", n.Role)
	if n.Name != "" {
		o.out.WriteString(" " + quote(n.Name))
	}
	if withRef {
		o.out.WriteString(" [" + o.ref(n) + "]")
	}
	if n.Value != "" && n.Role != Password {
		o.out.WriteString(" value=" + quote(n.Value))
	}
	for bit, word := range []string{"focused", "checked", "selected", "expanded", "disabled"} {
		if n.State>>bit&1 != 0 {
			o.out.WriteString(" " + word)
		}
	}
	o.endLine(n)
}

func (o *outline) endLine(placed *Node) {
	if placed != nil && !placed.Bounds.Empty() {
		if at, ok := o.locate(placed.Bounds.Min.Add(placed.Bounds.Size().Div(2))); ok {
			fmt.Fprintf(&o.out, " @%d,%d", at.X, at.Y)
		}
	}
	o.out.WriteByte('\n')
}

// quote keeps a page's text from passing for a line of the outline.
func quote(text string) string {
	text = strings.ReplaceAll(text, "\u00a0", " ")
	if more := utf8.RuneCountInString(text) - maxQuoted; more > 0 {
		return fmt.Sprintf("%.*q +%d more", maxQuoted, text, more)
	}
	return fmt.Sprintf("%q", text)
}
