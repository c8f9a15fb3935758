package a11y

import (
	"bytes"
	"cmp"
	"strings"
)

// Text returns what a person could read in a window. If it shows documents,
// that is their text without the app's toolbars.
func (t Tree) Text() Listing {
	parts := t.Root.Find(Document)
	if len(parts) == 0 {
		parts = t.Root.Children
	}
	return TextOf(parts...)
}

// TextOf returns the text of some nodes.
func TextOf(nodes ...*Node) Listing {
	var out prose
	for _, node := range nodes {
		out.add(node)
	}
	whole := string(out.text)
	text := strings.Trim(whole, "\n")
	trimmed := len(whole) - len(strings.TrimLeft(whole, "\n"))
	for i, heading := range out.headings {
		out.headings[i].offset = min(max(0, heading.offset-trimmed), len(text))
	}
	return Listing{Text: text, headings: out.headings}
}

type prose struct {
	text     []byte
	headings []heading
	// cells counts the enclosing table cells, whose text stays on one line.
	cells int
}

func (p *prose) add(n *Node) {
	switch n.Role {
	case Text:
		p.text = append(p.text, n.Name...)
	case Heading:
		p.endLine()
		p.headings = append(p.headings, heading{n, len(p.text)})
		p.addContent(n)
		p.endLine()
	case Sheet:
		p.endLine()
		p.addSheet(n)
	case Password, Image:
	case Span, Link:
		p.addContent(n)
	case Combobox:
		p.endLine()
		p.addContent(cmp.Or(chosen(n), n))
		p.endLine()
	case Row:
		p.endLine()
		for i, cell := range n.Children {
			if i > 0 {
				p.text = append(bytes.TrimRight(p.text, " "), '\t')
			}
			if cell.Role != Cell || isLayout(cell) {
				p.add(&Node{Role: Group, Children: cell.Children, Name: cell.Name})
				continue
			}
			p.cells++
			p.addContent(cell)
			p.cells--
		}
		p.endLine()
	default:
		p.endLine()
		p.addContent(n)
		p.endLine()
	}
}

// addSheet keeps empty cells and rows, so that each value stays in its column.
func (p *prose) addSheet(sheet *Node) {
	for _, row := range sheet.Children {
		values := make([]string, len(row.Children))
		for i, cell := range row.Children {
			values[i] = strings.Join(strings.Fields(cell.Value), " ")
		}
		p.text = append(p.text, strings.TrimRight(strings.Join(values, "\t"), "\t")...)
		p.text = append(p.text, '\n')
	}
}

// chosen returns the selected option, or nil.
func chosen(n *Node) *Node {
	for _, child := range n.Children {
		if option := chosen(child); option != nil {
			return option
		} else if child.State&Selected != 0 {
			return child
		}
	}
	return nil
}

// isLayout tells a cell that holds a page's column from one that holds a datum.
func isLayout(cell *Node) bool {
	return len(cell.Children) > 8 || len(cell.Find(Row))+len(cell.Find(Heading)) > 0
}

func (p *prose) addContent(n *Node) {
	switch {
	case n.Value != "":
		p.text = append(p.text, n.Value...)
	case len(n.Children) == 0 && n.Role != Textbox && n.Role != Document:
		p.text = append(p.text, n.Name...)
	default:
		for _, child := range n.Children {
			p.add(child)
		}
	}
}

func (p *prose) endLine() {
	switch last := p.text[max(0, len(p.text)-1):]; {
	case len(last) == 0, last[0] == '\n':
	case p.cells == 0:
		p.text = append(p.text, '\n')
	case last[0] != ' ' && last[0] != '\t':
		p.text = append(p.text, ' ')
	}
}
