package driver

import (
	"slices"
	"strings"
	"unicode"
)

// OverlayBusName starts the name that an overlay takes on Linux's session bus.
const OverlayBusName = "dev.deskrig.Overlay."

// Overlay reports whether the window is Deskrig's overlay.
func (w Window) Overlay() bool { return strings.EqualFold(w.App, "deskrig-companion") }

// Terminal reports whether the window's app is a terminal emulator.
func (w Window) Terminal() bool {
	app := strings.ToLower(w.App)
	return strings.Contains(app, "term") || strings.Contains(app, "rxvt") ||
		w.appIn("konsole console kgx ptyxis alacritty kitty foot footclient ghostty tilix tilda guake yakuake sakura st blackbox")
}

// Browser reports whether the window's app is a web browser.
func (w Window) Browser() bool {
	return w.appIn(
		"chrome chromium firefox librewolf zen safari msedge edge brave opera vivaldi arc epiphany falkon qutebrowser 360se qqbrowser")
}

// Document reports whether the window's app is a browser, or a reader or
// editor of documents. Code editors are not: that is where agents live.
func (w Window) Document() bool {
	return w.Browser() || w.appIn(
		"evince okular papers atril xreader zathura mupdf preview acrobat acrord32 sumatrapdf foxitpdfreader books foliate calibre kindle "+
			"libreoffice soffice winword word excel powerpnt powerpoint pages numbers keynote wps wpspdf wpsoffice onenote "+
			"notion obsidian typora textedit notepad wordpad gedit texteditor mousepad kwrite xed pluma")
}

// appIn looks for any word of the app's name, as in "org.gnome.Evince" or
// "Google Chrome", in a list.
func (w Window) appIn(list string) bool {
	known := strings.Fields(list)
	words := strings.FieldsFunc(strings.ToLower(w.App), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(known, word) })
}
