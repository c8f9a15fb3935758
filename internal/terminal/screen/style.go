package screen

import (
	"fmt"

	"github.com/deskrig/deskrig/internal/terminal/escape"
)

// A color is 0 for the default, or one of these flags with its value below it.
const (
	indexed = 1 << 24
	rgb     = 2 << 24
)

type style struct {
	fg, bg uint32

	// flags has bit n set while the attribute that SGR n turns on is on.
	flags uint16
}

// apply carries out an SGR sequence.
func (s *style) apply(params []escape.Param) {
	if len(params) == 0 {
		*s = style{}
	}
	for len(params) > 0 {
		code := params[0].Value
		used := 1
		for used < len(params) && params[used].Sub {
			used++
		}
		switch {
		case code == 0:
			*s = style{}
		case code == 4 && used > 1 && params[1].Value == 0:
			s.flags &^= 1 << 4
		case code <= 9:
			s.flags |= 1 << code
		case code == 22:
			s.flags &^= 1<<1 | 1<<2
		case code >= 23 && code <= 29:
			s.flags &^= 1 << (code - 20)
		case code == 38:
			s.fg, used = extendedColor(params, used)
		case code == 48:
			s.bg, used = extendedColor(params, used)
		case code == 58:
			_, used = extendedColor(params, used)
		case code >= 30 && code <= 39, code >= 90 && code <= 97:
			s.fg = basicColor(code)
		case code >= 40 && code <= 49, code >= 100 && code <= 107:
			s.bg = basicColor(code - 10)
		}
		params = params[used:]
	}
}

func basicColor(code int) uint32 {
	switch {
	case code == 39:
		return 0
	case code >= 90:
		return indexed | uint32(code-90+8)
	}
	return indexed | uint32(code-30)
}

// extendedColor reads "38;5;n" or "38;2;r;g;b". In the form with colons, joined
// is how many numbers belong together.
func extendedColor(params []escape.Param, joined int) (color uint32, used int) {
	if len(params) < 3 {
		return 0, len(params)
	}
	if params[1].Value == 5 {
		return indexed | uint32(params[2].Value&0xff), max(joined, 3)
	}
	used = min(max(joined, 5), len(params))
	for _, part := range params[used-3 : used] {
		color = color<<8 | uint32(part.Value&0xff)
	}
	return rgb | color, used
}

func (s style) appendSGR(out []byte) []byte {
	out = append(out, "\x1b[0"...)
	for code := byte(1); code <= 9; code++ {
		if s.flags&(1<<code) != 0 {
			out = append(out, ';', '0'+code)
		}
	}
	return append(appendColor(appendColor(out, 30, s.fg), 40, s.bg), 'm')
}

func appendColor(out []byte, base byte, color uint32) []byte {
	switch low := byte(color); {
	case color == 0:
		return out
	case color&rgb != 0:
		return fmt.Appendf(out, ";%d;2;%d;%d;%d", base+8, byte(color>>16), byte(color>>8), low)
	case low < 8:
		return append(out, ';', '0'+base/10, '0'+low)
	default:
		return fmt.Appendf(out, ";%d;5;%d", base+8, low)
	}
}
