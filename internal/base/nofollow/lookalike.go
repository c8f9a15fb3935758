package nofollow

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/deskrig/deskrig/internal/base/charset"
	"github.com/deskrig/deskrig/internal/base/fault"
)

// Misspelled returns an error if a path is missing and another was probably meant: one
// that differs only in how it is typed, in letter case, or in the width of characters.
func Misspelled(path string) error {
	meant, whole := respell(path, func(name string) string {
		return strings.Map(func(r rune) rune {
			if unicode.Is(unicode.Pd, r) {
				return '-'
			}
			return unicode.ToLower(r)
		}, norm.NFKC.String(charset.AsTyped(name)))
	})
	if !whole || meant == path {
		return nil
	}
	return fault.New(fault.NotFound, "%s does not exist, but %s does. Its name is spelled with other characters: give it as %s.",
		path, meant, escaped(meant, path)).With("did_you_mean", meant)
}

// RefuseTwin returns an error if making a path would put a file or folder beside
// one whose name looks the same. The entry except, which is being renamed, may.
func RefuseTwin(path, except string) error {
	// Most paths have nothing that could be spelled otherwise, and need no listing.
	if charset.IsASCII(path) && !strings.ContainsAny(path, " '") {
		return nil
	}
	meant, _ := respell(path, charset.AsTyped)
	if meant == path || meant == except {
		return nil
	}
	return fault.New(fault.AlreadyExists, "Nothing was written: %s would look the same as %s, which is spelled with other characters. "+
		"Give it as %s, or choose another name.", path, meant, escaped(meant, path)).With("did_you_mean", meant)
}

// respell replaces each missing name of a real path by one that is there and folds
// to the same. whole says that the result exists.
func respell(path string, fold func(string) string) (meant string, whole bool) {
	dir, name := filepath.Dir(path), filepath.Base(path)
	if dir == path || exists(path) {
		return path, true
	}
	dir, whole = respell(dir, fold)
	meant = filepath.Join(dir, name)
	if !whole || exists(meant) {
		return meant, whole
	}
	entries, _ := readDir(dir)
	wanted := fold(name)
	for _, entry := range entries {
		if fold(entry.Name) == wanted {
			return filepath.Join(dir, entry.Name), true
		}
	}
	return meant, false
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// escaped quotes a path as JSON does, with escapes for the characters that the given
// one lacks, since they cannot be seen.
func escaped(path, given string) string {
	var out strings.Builder
	for _, r := range path {
		quoted := strconv.QuoteToASCII(string(r))
		if strings.ContainsRune(given, r) || r > 0xFFFF {
			quoted = strconv.Quote(string(r))
		}
		out.WriteString(quoted[1 : len(quoted)-1])
	}
	return `"` + out.String() + `"`
}
