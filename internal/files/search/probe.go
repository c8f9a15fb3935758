package search

import (
	"bytes"
	"cmp"
	"math"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A probe looks for text that a match must contain. It jumps between the places
// that have the text's two rarest bytes, which the processor finds many times
// faster than an automaton reads.
type probe struct {
	text        []byte
	fold, ascii bool

	// rare holds the bytes to look for, rarest first, and offsets their places in text.
	rare    pair
	offsets [2]int
}

func newProbe(text string, fold bool) probe {
	if fold {
		text = strings.ToLower(text)
	}
	p := probe{text: []byte(text), fold: fold, ascii: utf8.RuneCountInString(text) == len(text)}
	places := make([]int, len(text))
	for i := range places {
		places[i] = i
	}
	slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(frequency(text[a]), frequency(text[b])) })
	p.offsets = [2]int{places[0], places[min(1, len(text)-1)]}
	for i, offset := range p.offsets {
		if p.rare.want[i] = text[offset]; fold && 'a' <= text[offset] && text[offset] <= 'z' {
			p.rare.ignored[i] = 'a' - 'A'
		}
	}
	return p
}

// find returns where the text next occurs, or len(in).
func (p *probe) find(in []byte, from int) int {
	last := len(in) - len(p.text)
	// One byte is found faster than two, until it turns out to be common here.
	for single := p.rare.ignored[0] == 0; from <= last; single = false {
		var skip int
		if rarest := in[from+p.offsets[0] : last+p.offsets[0]+1]; single {
			skip = bytes.IndexByte(rarest, p.rare.want[0])
		} else {
			skip = p.rare.index(rarest, in[from+p.offsets[1]:])
		}
		if skip < 0 {
			break
		}
		from += skip
		if found := in[from : from+len(p.text)]; bytes.Equal(found, p.text) || p.fold && bytes.EqualFold(found, p.text) {
			return from
		}
		from++
	}
	return len(in)
}

// Index is bytes.Index, but quicker in long text where the literal's first byte
// is common, as a tab or a slash is in source code.
func Index(text, literal []byte) int {
	// Nearer than this, a probe does not repay its making.
	const near, probed = 64 << 10, 64
	if at := bytes.Index(text[:min(len(text), near+len(literal))], literal); at >= 0 || len(text) <= near+len(literal) {
		return at
	}
	p := newProbe(string(literal[:min(len(literal), probed)]), false)
	from := p.find(text, near)
	if at := bytes.Index(text[from:], literal); at >= 0 {
		return from + at
	}
	return -1
}

// probesFor returns the cheapest probes of which every match satisfies one, or
// none if reading every byte is cheaper.
func probesFor(tree *syntax.Regexp) []probe {
	var options [][]probe
	switch tree.Op {
	case syntax.OpLiteral:
		options = literalProbes(tree)
	case syntax.OpRepeat:
		if tree.Min > 0 {
			return probesFor(tree.Sub[0])
		}
	case syntax.OpCapture, syntax.OpPlus, syntax.OpConcat:
		for _, sub := range tree.Sub {
			options = append(options, probesFor(sub))
		}
	case syntax.OpAlternate:
		var all []probe
		for _, sub := range tree.Sub {
			probes := probesFor(sub)
			if probes == nil {
				return nil
			}
			all = append(all, probes...)
		}
		options = append(options, all)
	}
	var best []probe
	bestCost := 1.0
	for _, probes := range options {
		if c := cost(probes); probes != nil && c < bestCost {
			best, bestCost = probes, c
		}
	}
	return best
}

func literalProbes(literal *syntax.Regexp) (options [][]probe) {
	fold := literal.Flags&syntax.FoldCase != 0
	// A letter with a case outside ASCII has no fixed bytes. K and S are such,
	// through the Kelvin sign and the long s. Any invalid byte reads as U+FFFD.
	unfixed := func(r rune) bool {
		other := unicode.SimpleFold(r)
		return r == utf8.RuneError || fold && other != r && max(r, other, unicode.SimpleFold(other)) >= utf8.RuneSelf
	}
	whole := string(literal.Rune)
	for text := range strings.FieldsFuncSeq(whole, unfixed) {
		options = append(options, []probe{newProbe(text, fold)})
	}
	// Little is left of "disk" or "task" that way. Their matches are ASCII, or have such a sign.
	if len(whole) == len(literal.Rune) && strings.ContainsFunc(whole, unfixed) {
		options = append(options, []probe{newProbe(whole, true), newProbe("\u212A", false), newProbe("\u017F", false)})
	}
	return options
}

// cost estimates the time that probes take, where 1 is the automaton alone: a
// pass over the bytes, a stop at each rare pair, and a line read at each hit.
func cost(probes []probe) (total float64) {
	for _, p := range probes {
		stop, hit := frequency(p.rare.want[0]), 1.0
		if len(p.text) > 1 {
			stop *= 4 * frequency(p.rare.want[1])
		}
		for _, b := range p.text {
			hit *= min(1, 2*frequency(b))
		}
		total += 0.02 + 6*stop + 30*hit
	}
	return total
}

// frequency guesses a byte's share of source code and prose.
func frequency(b byte) float64 {
	const commonestFirst = " et\t,rn0asio\nlc.d()upfm/1gx\"h2=_vbA:SyRT3EI{}C64kw8MPDNOL-5F*V[]79BU\\G"
	if rank := strings.IndexByte(commonestFirst, b); rank >= 0 {
		return 0.06 * math.Pow(0.945, float64(rank))
	}
	if b >= 0xC0 {
		// A script's characters share their first byte.
		return 0.005
	}
	return 0.001
}
