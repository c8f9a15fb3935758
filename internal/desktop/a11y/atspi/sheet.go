//go:build linux

package atspi

import (
	"context"
	"fmt"
	"image"
	"strings"
	"sync"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/a11y"
)

// A sheet claims billions of cells and does not say which are in use. So its text
// is read outwards from A1 until this many rows and columns in a row are empty.
const (
	emptyRows    = 32
	emptyColumns = 8
)

// sheet is a spreadsheet's table. Its cells are made on demand and soon
// forgotten, so they are named by address, and get no refs of their own.
type sheet struct{ element }

// Cell implements a11y.Grid.
func (s sheet) Cell(ctx context.Context, row, column int) (a11y.Element, error) {
	cell, ok := s.cell(ctx, row, column)
	if !ok {
		return nil, fault.New(fault.NotFound, "The sheet has no cell %s. Check the address.", a11y.CellName(row, column))
	}
	return cell, nil
}

// Inspect implements a11y.Element.
func (s sheet) Inspect(ctx context.Context) (*a11y.Node, error) {
	n, err := s.element.Inspect(ctx)
	if err == nil {
		n.Role = a11y.Sheet
	}
	return n, err
}

func (s sheet) cell(ctx context.Context, row, column int) (element, bool) {
	return s.related(s.call(ctx, "Table.GetAccessibleAt", int32(row), int32(column)))
}

// view returns the columns and rows that are on the screen, or an empty rectangle.
func (s sheet) view(ctx context.Context) image.Rectangle {
	cellAt := func(at image.Point) (image.Point, bool) {
		cell, found := s.childAtPoint(ctx, at, inWindow)
		if !found {
			return image.Point{}, false
		}
		// Older versions say "Cell A1". The cell's index overflows, and cannot serve.
		words := strings.Fields(cell.name(ctx))
		if len(words) == 0 {
			return image.Point{}, false
		}
		row, column, ok := a11y.ParseCell(words[len(words)-1])
		return image.Pt(column, row), ok
	}
	box := s.extents(ctx, inWindow).Inset(2)
	first, hasFirst := cellAt(box.Min)
	last, hasLast := cellAt(box.Max)
	if !hasFirst || !hasLast {
		return image.Rectangle{}
	}
	return image.Rectangle{Min: first, Max: last.Add(image.Pt(1, 1))}
}

// fillSheet reads the cells in view for an outline, and those in use for a text.
func (w *walker) fillSheet(ctx context.Context, e element, n *a11y.Node) {
	s := sheet{e}
	n.Role, n.Element = a11y.Sheet, s
	area := s.view(ctx)
	if !w.textOnly && !area.Empty() {
		for row := area.Min.Y; row < area.Max.Y; row++ {
			n.Children = append(n.Children, &a11y.Node{Role: a11y.Row, Children: w.readCells(ctx, s, row, area.Min.X, area.Max.X)})
		}
		n.Value = rangeName(area) + " in view"
		return
	}
	width, height := max(area.Max.X, emptyColumns), max(area.Max.Y, emptyRows)
	used := image.Point{}
	for row := 0; row < height && w.withinLimits(1); row++ {
		// Below the first rows, which have the headers, only the columns in use are read.
		reach := used.X + 1
		if row < emptyRows || (row >= area.Min.Y && row < area.Max.Y) {
			reach = max(width, used.X+emptyColumns)
		}
		var cells []*a11y.Node
		for len(cells) < reach && ctx.Err() == nil {
			cells = append(cells, w.readCells(ctx, s, row, len(cells), reach)...)
			filled := filledWidth(cells)
			if filled > used.X {
				used.X = filled
				reach = max(reach, filled+emptyColumns)
			}
			if filled > 0 {
				used.Y = row + 1
				height = max(height, row+1+emptyRows)
			}
		}
		n.Children = append(n.Children, &a11y.Node{Role: a11y.Row, Children: cells})
	}
	n.Children = n.Children[:used.Y]
	if used.Y > 0 {
		w.note.Store(new(fmt.Sprintf("These are the cells %s. Any that lie apart, past %d empty rows or %d empty columns, "+
			"are found once they are scrolled into view.", rangeName(image.Rectangle{Max: used}), emptyRows, emptyColumns)))
	}
}

// readCells reads part of a row, with a node for each cell, empty or not.
func (w *walker) readCells(ctx context.Context, s sheet, row, from, to int) []*a11y.Node {
	cells := make([]*a11y.Node, to-from)
	var group sync.WaitGroup
	for i := range cells {
		n := &a11y.Node{Role: a11y.Cell, Name: a11y.CellName(row, from+i)}
		cells[i] = n
		if !w.withinLimits(1) {
			continue
		}
		w.spawn(&group, func() {
			cell, ok := s.cell(ctx, row, from+i)
			if !ok {
				return
			}
			n.Value = w.text(ctx, cell)
			if n.Value != "" && !w.textOnly {
				n.Formula = formulaOf(ctx, cell)
			}
		})
	}
	group.Wait()
	return cells
}

func formulaOf(ctx context.Context, cell element) string {
	formula := cell.attribute(ctx, "Formula")
	if formula == "" {
		return ""
	}
	// LibreOffice escapes the separators of its attributes, and 7.4 then cuts the
	// formula at one all the same.
	if start, cut := strings.CutSuffix(formula, `\`); cut {
		formula = start + "…"
	}
	return "=" + strings.NewReplacer(`\\`, `\`, `\`, "").Replace(formula)
}

func filledWidth(cells []*a11y.Node) int {
	width := len(cells)
	for width > 0 && cells[width-1].Value == "" {
		width--
	}
	return width
}

func rangeName(area image.Rectangle) string {
	return a11y.CellName(area.Min.Y, area.Min.X) + ":" + a11y.CellName(area.Max.Y-1, area.Max.X-1)
}
