package screen

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"
)

// lineDrawing is the DEC special graphics set, from '`' on.
const lineDrawing = "◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·"

// Text prints text at the cursor.
func (s *Screen) Text(text []byte) {
	for tried := false; len(text) > 0; {
		size := 1
		switch b := text[0]; {
		case b == '\r':
			s.x = 0
		case b == '\n':
			s.lineFeed()
			if !tried && s.y == s.height-1 {
				size = 1 + s.skipToScrollback(text[1:])
				tried = true
			}
		case b == '\t':
			s.tab(1)
		case b >= utf8.RuneSelf:
			var char rune
			char, size = utf8.DecodeRune(text)
			s.print(char)
		case s.graphics[s.charset] && b >= '`':
			s.print([]rune(lineDrawing)[b-'`'])
		case s.insert || s.x != len(s.rows[s.y].cells) || s.x >= s.cols:
			s.print(rune(b))
		default:
			size = s.extendRow(text)
		}
		text = text[size:]
	}
}

// skipToScrollback is the path that floods take. Of the plain lines that text starts with,
// those that the rest would push off the screen go straight to the scrollback.
// It returns their length.
func (s *Screen) skipToScrollback(text []byte) int {
	atEmptyLastRow := s.x == 0 && len(s.rows[s.y].cells) == 0 && !s.rows[s.y].continued && s.top == 0 && s.bottom == s.y
	plainStyle := s.pen == style{} && !s.graphics[s.charset]
	if len(text) < 2*s.height || !atEmptyLastRow || !plainStyle || s.Alternate() {
		return 0
	}
	end, lines := 0, 0
	for at := 0; at+1 < len(text); at++ {
		if b := text[at]; b >= ' ' && b < utf8.RuneSelf {
			continue
		} else if b != '\r' || text[at+1] != '\n' || at-end > s.cols {
			break
		}
		at++
		end = at + 1
		lines++
	}
	if lines < s.height {
		return 0
	}
	for range s.height - 1 {
		end = bytes.LastIndexByte(text[:end-1], '\n') + 1
	}
	s.scrollUp(0, s.height-1, true)
	if last := bytes.TrimRight(text[:end], "\r\n"); len(last) > 0 {
		s.last = rune(last[len(last)-1])
	}
	s.scrollback.addLines(text[:end])
	s.scrollback.trim(s.Scrollback)
	s.y = 0
	return end
}

// extendRow adds ASCII at the end of a row.
func (s *Screen) extendRow(text []byte) int {
	cells := s.rows[s.y].cells
	n := 0
	for _, b := range text[:min(len(text), s.cols-s.x)] {
		if b < ' ' || b >= utf8.RuneSelf || (n > 0 && s.graphics[s.charset]) {
			break
		}
		cells = append(cells, cell{rune(b), s.pen})
		n++
	}
	s.rows[s.y].cells = cells
	s.last = rune(text[n-1])
	s.x += n
	return n
}

func (s *Screen) print(char rune) {
	width := displaywidth.Rune(char)
	if width == 0 {
		s.combine(char)
		return
	}
	if width > s.cols {
		return
	}
	if s.x+width > s.cols {
		if s.noWrap {
			s.x = s.cols - width
		} else {
			s.rows[s.y].cut(s.x)
			s.x = 0
			s.lineFeed()
			s.rows[s.y].continued = true
		}
	}
	if s.insert {
		s.insertCells(width)
	}
	r := &s.rows[s.y]
	r.fill(s.x, s.x+width, cell{covered, s.pen})
	r.cells[s.x].char = char
	s.last = char
	s.x += width
}

// combine adds a mark to the character before the cursor.
func (s *Screen) combine(mark rune) {
	cells := s.rows[s.y].cells
	x := s.x - 1
	if x < 0 || x >= len(cells) || mark < 0xa0 {
		return
	}
	if cells[x].char == covered && x > 0 {
		x--
	}
	cluster := string(utf8.AppendRune(s.appendChar(nil, cells[x].char), mark))
	index := slices.Index(s.clusters, cluster)
	if index < 0 {
		if len(cluster) > maxCluster || len(s.clusters) >= maxClusters {
			return
		}
		index = len(s.clusters)
		s.clusters = append(s.clusters, cluster)
	}
	cells[x].char = ^rune(index)
}
