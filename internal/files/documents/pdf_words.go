package documents

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"golang.org/x/text/unicode/norm"
)

// hyphenAtLineEnd is PDFium's character for one, after which it gives no line break.
const hyphenAtLineEnd = '\x02'

// textPage is the characters of one page, in the order in which they are drawn.
// PDFium adds spaces and line breaks where it sees gaps.
type textPage struct {
	engine pdfium.Pdfium
	handle references.FPDF_TEXTPAGE
}

func (p pdfPage) words() ([]word, error) {
	loaded, err := p.engine.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: p.page})
	if err != nil {
		return nil, err
	}
	t := textPage{p.engine, loaded.TextPage}
	defer func() { _, _ = p.engine.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: t.handle}) }()
	chars, err := t.chars()
	if err != nil {
		return nil, err
	}
	var words []word
	isBlank := func(r rune) bool { return r == ' ' || r == '\r' || r == '\n' }
	for start, end := 0, 0; ; start = end {
		gap := start
		for start < len(chars) && isBlank(chars[start]) {
			start++
		}
		if start == len(chars) {
			return words, nil
		}
		for end = start; end < len(chars) && !isBlank(chars[end]); {
			end++
		}
		w := word{text: wordText(chars[start:end]), first: t.box(start), last: t.box(end - 1)}
		w.startsLine = gap == 0 || slices.Contains(chars[gap:start], '\n')
		w.turned = w.startsLine && t.isTurned(start)
		w.afterSpace = !w.startsLine && !t.isAdded(start-1)
		words = append(words, w)
	}
}

func (t textPage) chars() ([]rune, error) {
	count, err := t.engine.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: t.handle})
	if err != nil {
		return nil, err
	}
	chars := make([]rune, max(count.Count, 0))
	for i := range chars {
		char, err := t.engine.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: t.handle, Index: i})
		if err != nil {
			return nil, err
		}
		chars[i] = rune(char.Unicode)
	}
	return chars, nil
}

// box is as high as the font, whatever the character.
func (t textPage) box(index int) box {
	found, err := t.engine.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: t.handle, Index: index})
	if err != nil {
		return box{}
	}
	return box{left: found.Rect.Left, right: found.Rect.Right, top: found.Rect.Top, bottom: found.Rect.Bottom}
}

// isAdded reports whether a space is PDFium's, and not the author's.
func (t textPage) isAdded(index int) bool {
	found, err := t.engine.FPDFText_IsGenerated(&requests.FPDFText_IsGenerated{TextPage: t.handle, Index: index})
	return err == nil && found.IsGenerated
}

func (t textPage) isTurned(index int) bool {
	const maxSlant = 0.7 // the cosine of 45 degrees; italics lean by less
	found, err := t.engine.FPDFText_GetCharAngle(&requests.FPDFText_GetCharAngle{TextPage: t.handle, Index: index})
	return err == nil && math.Cos(float64(found.CharAngle)) < maxSlant
}

// wordText gives a word as it would be typed, so that a search finds it.
func wordText(chars []rune) string {
	var text strings.Builder
	for i := 0; i < len(chars); i++ {
		r := chars[i]
		hasNext := i+1 < len(chars)
		switch {
		case r == hyphenAtLineEnd:
			splitsWord := i > 0 && hasNext && unicode.IsLower(chars[i-1]) && unicode.IsLower(chars[i+1])
			if !splitsWord {
				text.WriteByte('-')
			}
		case utf16.IsSurrogate(r) && hasNext:
			i++
			text.WriteRune(utf16.DecodeRune(r, chars[i]))
		case unicode.Is(unicode.Radical, r), 0xF900 <= r && r <= 0xFB06:
			text.WriteString(plainForm(r))
		default:
			text.WriteRune(r)
		}
	}
	return text.String()
}

// plainForm takes a ligature, or a radical or compatibility ideograph. Chinese fonts
// draw such a one and its everyday character with one glyph, and the PDF may name either.
func plainForm(r rune) string {
	// Unicode's normal forms leave the simplified radicals as they are.
	radicals := []rune("⺁⺇⺎⺏⺐⺒⺓⺔⺛⺝⺠⺩⺫⻁⻄⻅⻆⻉⻋⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻫⻬⻭⻮⻯⻰⻲⻳")
	everyday := []rune("厂几兀尣尢巳幺彑旡月民王罒虎西见角讠车长门青韦页风飞食马骨鬼鱼鸟卤麦黄斉齐歯齿竜龙亀龟")
	if i := slices.Index(radicals, r); i >= 0 {
		return string(everyday[i])
	}
	return norm.NFKC.String(string(r))
}
