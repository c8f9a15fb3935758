package documents

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A PDF has no lines or tables, only characters at positions. This file finds them in
// three steps:
//
//	words:    Item  Unit  price  Note  Pears  ripe
//	phrases:  "Item"  "Unit price"  "Note"  "Pears"  "ripe"
//	rows:     | Item | Unit price | Note |
//	          | Pears |  | ripe |
//
// Distances are in heights of the font. They were fitted to what LibreOffice,
// Chromium and TeX make.
const (
	// A gap between words ends a phrase if it is wider than one of these: with the
	// author's space in it; without; and without, where the page has such spaces elsewhere.
	spacedCellGap = 1.2
	cellGap       = 0.9
	tightCellGap  = 0.3

	// lineGap is the most between two lines of one cell or paragraph.
	lineGap = 0.6

	// maxCellLines tells a table's cell from a column of the page.
	maxCellLines = 8
)

// box is in the page's space, where y grows upward.
type box struct{ left, right, top, bottom float32 }

func (b box) union(other box) box {
	return box{min(b.left, other.left), max(b.right, other.right), max(b.top, other.top), min(b.bottom, other.bottom)}
}

// overlap is how much of their width two boxes share. If none, it is minus their distance.
func (b box) overlap(other box) float32 { return min(b.right, other.right) - max(b.left, other.left) }

type word struct {
	text        string
	first, last box // of its characters

	// afterSpace says that the author's own space comes before it.
	startsLine, afterSpace bool

	// turned says that the line which it starts does not run from left to right.
	turned bool
}

// A phrase is words that follow each other closely: a line, or a table's cell.
type phrase struct {
	text string
	box
	height float32 // of its font
	turned bool
}

// isAbove reports whether next is the following line of the same column.
func (p *phrase) isAbove(next *phrase) bool {
	gap := p.bottom - next.top
	return !p.turned && p.overlap(next.box) > 0 && gap > -next.height/2 && gap < lineGap*next.height
}

// addLine appends the next line, with a space unless the script has none.
func (p *phrase) addLine(next *phrase) {
	if !joinsWithoutSpace(p.text, next.text) {
		p.text += " "
	}
	p.text += next.text
	p.box = p.union(next.box)
}

func joinsWithoutSpace(before, after string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	first, _ := utf8.DecodeRuneInString(after)
	isWide := func(r rune) bool {
		return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) || strings.ContainsRune("，、（）《》ー", r)
	}
	return isWide(last) && isWide(first)
}

// layOut returns a page's lines.
func layOut(words []word) (lines []string) {
	rows := groupRows(groupPhrases(words))
	for len(rows) > 0 {
		isTable := len(rows[0]) > 1
		end := slices.IndexFunc(rows, func(r []*phrase) bool { return (len(r) > 1) != isTable })
		if end < 0 {
			end = len(rows)
		}
		if isTable {
			lines = append(lines, tableLines(rows[:end])...)
		} else {
			lines = append(lines, proseLines(slices.Concat(rows[:end]...))...)
		}
		rows = rows[end:]
	}
	return lines
}

func groupPhrases(words []word) (phrases []*phrase) {
	// TeX draws no spaces. Other programs do, or the script has none.
	hasSpaces := false
	spaced := 0
	for _, w := range words {
		if w.afterSpace || joinsWithoutSpace(w.text, w.text) {
			spaced++
			hasSpaces = 4*spaced >= len(words)
		}
	}
	turned := false
	for i, w := range words {
		height := w.first.top - w.first.bottom
		if w.startsLine {
			turned = w.turned
		} else {
			p := top(phrases)
			widest := cellGap * height
			if w.afterSpace {
				widest = spacedCellGap * height
			} else if hasSpaces {
				widest = tightCellGap * height
			}
			startsItem := words[i-1].startsLine && isListMarker(p.text)
			if turned || startsItem || w.first.left-words[i-1].last.right <= widest {
				p.text += " " + w.text
				p.box = p.union(w.first).union(w.last)
				continue
			}
		}
		phrases = append(phrases, &phrase{text: w.text, box: w.first.union(w.last), height: height, turned: turned})
	}
	return phrases
}

// isListMarker knows bullets, which may be a symbol font's, and such as "2." and "(a)".
func isListMarker(text string) bool {
	first, size := utf8.DecodeRuneInString(text)
	if size == len(text) {
		return strings.ContainsRune("•◦▪‣·●○■", first) || unicode.Is(unicode.Co, first)
	}
	return len(text) <= 4 && strings.ContainsAny(text[len(text)-1:], ".)")
}

// groupRows puts phrases side by side. A table is drawn cell after cell, so each
// phrase is the next cell, the next line of the same cell, or the start of a row.
func groupRows(phrases []*phrase) (rows [][]*phrase) {
	for i, p := range phrases {
		if i == 0 {
			rows = append(rows, []*phrase{p})
			continue
		}
		current := top(rows)
		last := top(current)
		standsAlone := !phrases[i-1].isAbove(p) && (i+1 == len(phrases) || !p.isAbove(phrases[i+1]))
		switch {
		case standsAlone && fillGap(rows[:len(rows)-1], p):
		case isNextCell(current, p):
			rows = gatherFirstCell(rows, p)
			rows[len(rows)-1] = append(top(rows), p)
		case len(current) > 1 && last.isAbove(p) && p.left > current[len(current)-2].right:
			last.addLine(p)
		default:
			rows = append(rows, []*phrase{p})
		}
	}
	return rows
}

// fillGap puts a cell into an earlier row of a table, if it lies in a gap on that row's
// line. Spreadsheets draw some cells after all the others.
func fillGap(rows [][]*phrase, p *phrase) bool {
	for i, row := range rows {
		onSameLine := func(cell *phrase) bool { return max(cell.bottom-p.bottom, p.bottom-cell.bottom) < p.height/4 }
		overlaps := func(cell *phrase) bool { return cell.overlap(p.box) > 0 }
		if len(row) > 1 && slices.ContainsFunc(row, onSameLine) && !slices.ContainsFunc(row, overlaps) {
			rows[i] = append(row, p)
			slices.SortFunc(rows[i], func(a, b *phrase) int { return cmp.Compare(a.left, b.left) })
			return true
		}
	}
	return false
}

func isNextCell(row []*phrase, p *phrase) bool {
	last := top(row)
	if p.turned || last.turned || p.left < last.right {
		return false
	}
	bottom := last.bottom
	for _, cell := range row {
		bottom = min(bottom, cell.bottom)
	}
	return p.top > bottom && p.top < last.top+maxCellLines*p.height
}

// gatherFirstCell joins the lines of a row's first cell, which passed for rows until
// the second cell came and started higher up. If that one is centred, the first reaches
// as far above it as below.
func gatherFirstCell(rows [][]*phrase, second *phrase) [][]*phrase {
	ceiling := second.top + second.bottom - top(rows)[0].bottom
	for len(rows) > 1 {
		above, current := rows[len(rows)-2], top(rows)
		if len(above) > 1 || len(current) > 1 {
			break
		}
		line := above[0]
		if !line.isAbove(current[0]) || line.right > second.left || line.top-line.height/2 > ceiling {
			break
		}
		line.addLine(current[0])
		rows = rows[:len(rows)-1]
	}
	return rows
}

// tableLines puts each cell in its column, so that an empty one keeps its place.
func tableLines(rows [][]*phrase) (lines []string) {
	columns := findColumns(rows)
	for _, row := range rows {
		cells := make([]string, len(columns))
		next := 0
		for i, cell := range row {
			// It must leave a column for each cell after it.
			best := next
			for c := next; c <= len(columns)-(len(row)-i); c++ {
				if cell.overlap(columns[c]) > cell.overlap(columns[best]) {
					best = c
				}
			}
			cells[best] = cell.text
			next = best + 1
		}
		if len(rows) == 1 { // such as a page's header
			return []string{strings.Join(cells, "\t")}
		}
		lines = append(lines, tableRow(cells))
	}
	return lines
}

// findColumns takes them from the fullest rows, and adds one for each cell that fits none.
func findColumns(rows [][]*phrase) (columns []box) {
	for _, cell := range slices.MaxFunc(rows, func(a, b []*phrase) int { return len(a) - len(b) }) {
		columns = append(columns, cell.box)
	}
	for _, row := range rows {
		for i := 0; len(row) == len(columns) && i < len(row); i++ {
			columns[i] = columns[i].union(row[i].box)
		}
	}
	for _, cell := range slices.Concat(rows...) {
		if !slices.ContainsFunc(columns, func(column box) bool { return cell.overlap(column) >= 0 }) {
			columns = append(columns, cell.box)
		}
	}
	slices.SortStableFunc(columns, func(a, b box) int { return cmp.Compare(a.left, b.left) })
	return columns
}

// proseLines joins a full line of Chinese or Japanese to the next. These scripts wrap
// in the middle of a word, which no search of single lines would then find.
func proseLines(phrases []*phrase) (lines []string) {
	const minFullLine = 10 // characters
	for i, p := range phrases {
		if i > 0 {
			above := phrases[i-1]
			continues := joinsWithoutSpace(above.text, p.text) && above.overlap(p.box) > 0 && above.bottom-p.top < 1.5*p.height
			if continues && utf8.RuneCountInString(above.text) >= minFullLine && reachesMargin(above, phrases) {
				lines[len(lines)-1] += p.text
				continue
			}
		}
		lines = append(lines, p.text)
	}
	return lines
}

// reachesMargin reports whether no line of the same column is clearly longer.
func reachesMargin(line *phrase, all []*phrase) bool {
	return !slices.ContainsFunc(all, func(other *phrase) bool {
		sameFont := other.height > 0.9*line.height && other.height < 1.1*line.height
		return sameFont && other.overlap(line.box) > 0 && other.right > line.right+2*line.height
	})
}
