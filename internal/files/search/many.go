package search

import (
	"encoding/binary"
	"strings"
)

// AnchorSize is the least length of a text that Many finds.
const AnchorSize = 8

// Many finds any number of texts in one pass. Each is looked for by an anchor: those
// eight of its bytes that the others have least often.
type Many struct {
	texts   []string
	anchors map[uint64][]anchor

	// mayBeAnchor spares most places the map.
	mayBeAnchor [1 << 16]bool
}

type anchor struct{ text, offset int }

// slot is Fibonacci hashing.
func slot(eight uint64) uint16 { return uint16(eight * 0x9E3779B97F4A7C15 >> 48) }

// NewMany takes texts of at least AnchorSize bytes.
func NewMany(texts []string) *Many {
	const maxOffset = 512
	eights := make([][]uint64, len(texts))
	counts := make([]int32, 1<<16)
	for i, text := range texts {
		for at := range min(len(text)-AnchorSize+1, maxOffset) {
			eight := binary.LittleEndian.Uint64([]byte(text[at : at+AnchorSize]))
			eights[i] = append(eights[i], eight)
			counts[slot(eight)]++
		}
	}
	m := &Many{texts: texts, anchors: map[uint64][]anchor{}}
	for i, own := range eights {
		// An indent is the same in most lines, so the search starts behind it.
		best := min(len(texts[i])-len(strings.TrimLeft(texts[i], " \t\n")), len(own)-1)
		for at := best; at < len(own); at++ {
			if counts[slot(own[at])] < counts[slot(own[best])] {
				best = at
			}
		}
		m.anchors[own[best]] = append(m.anchors[own[best]], anchor{text: i, offset: best})
		m.mayBeAnchor[slot(own[best])] = true
	}
	return m
}

// Each tells of every occurrence, overlapping ones too, in no order. It returns false
// if found does, or if the data is so repetitive that one pass would save nothing.
func (m *Many) Each(data []byte, found func(text, start int) (more bool)) (complete bool) {
	budget := 64 * len(data)
	for at := 0; at+AnchorSize <= len(data); at++ {
		eight := binary.LittleEndian.Uint64(data[at:])
		if !m.mayBeAnchor[slot(eight)] {
			continue
		}
		for _, each := range m.anchors[eight] {
			text := m.texts[each.text]
			start := at - each.offset
			if start < 0 || start+len(text) > len(data) {
				continue
			}
			budget -= len(text)
			if budget < 0 || (string(data[start:start+len(text)]) == text && !found(each.text, start)) {
				return false
			}
		}
	}
	return true
}
