// Package ocr reads the text in a picture with an installed tesseract. It
// knows nothing of windows.
package ocr

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/desktop/picture"
)

// maxLanguages bounds the time: each language is another pass over the page.
const maxLanguages = 3

// Read returns the text of a picture from a screen of this scale.
func Read(ctx context.Context, env spawn.Env, page picture.Frame, scale float64) (string, error) {
	if _, err := env.LookPath("", "tesseract"); err != nil {
		return "", fault.New(fault.Unavailable,
			"OCR needs tesseract, which is not installed. Install it with the languages you read, or use get_screenshot.")
	}
	// Its threads spin, and take several times as long when cores are few.
	env = env.With("OMP_THREAD_LIMIT", "1")
	listed, err := run(ctx, env, nil, "--list-langs")
	if err != nil {
		return "", err
	}
	if scale < 1.5 { // it is trained on print, and misreads letters of 10 pixels
		page = page.Doubled()
	}
	text, err := run(ctx, env, picture.PNG(page.Scale(page.Size)), "stdin", "stdout", "--dpi", "192", "-l",
		languages(listed, env.Get("LANG")))
	return tidy(text), err
}

func run(ctx context.Context, env spawn.Env, input []byte, args ...string) (string, error) {
	cmd := env.Command(ctx, "tesseract", args...)
	var complaint strings.Builder
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &complaint
	out, err := cmd.Output()
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	} else if err != nil {
		return "", fault.New(fault.Unavailable,
			"tesseract failed (%w: %.300s). Check that its language data is installed.", err, strings.TrimSpace(complaint.String()))
	}
	return string(out), nil
}

// languages chooses from tesseract's list. A few were installed on purpose;
// from a whole collection, the locale's and Chinese are taken, with English.
func languages(listed, locale string) string {
	_, names, _ := strings.Cut(listed, "\n")
	installed := slices.DeleteFunc(strings.Fields(names), func(name string) bool {
		return name == "osd" || name == "snum" || name == "equ" || strings.HasSuffix(name, "_vert")
	})
	own := ""
	for _, pair := range strings.Fields(
		"zh_TW=chi_tra zh_HK=chi_tra ja=jpn ko=kor de=deu fr=fra es=spa it=ita pt=por ru=rus uk=ukr pl=pol nl=nld tr=tur vi=vie ar=ara " +
			"hi=hin") {
		if prefix, name, _ := strings.Cut(pair, "="); strings.HasPrefix(locale, prefix) {
			own = name
		}
	}
	if len(installed) > maxLanguages {
		installed = slices.DeleteFunc(installed, func(name string) bool { return name != own && name != "chi_sim" && name != "eng" })
	}
	// The first language leads. With English first, Chinese comes out full of spaces.
	if slices.Contains(installed, "eng") || len(installed) == 0 {
		installed = append(slices.DeleteFunc(installed, func(name string) bool { return name == "eng" }), "eng")
	}
	return strings.Join(installed, "+")
}

// tidy drops blank lines, and the spaces that tesseract puts between Han characters.
func tidy(text string) string {
	unspaced := func(r rune) bool {
		return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) || r >= 0x3000 && r <= 0x303f || r >= 0xff00 && r <= 0xffef
	}
	var lines []string
	for line := range strings.Lines(text) {
		var out []rune
		for word := range strings.FieldsSeq(line) {
			chars := []rune(word)
			if len(out) > 0 && (!unspaced(out[len(out)-1]) || !unspaced(chars[0])) {
				out = append(out, ' ')
			}
			out = append(out, chars...)
		}
		if len(out) > 0 {
			lines = append(lines, string(out))
		}
	}
	return strings.Join(lines, "\n")
}
