// Package rawjson takes apart JSON text that an interface has validated
// already. A decoder looks at every byte again at each level of nesting, which
// would be most of a large write's time; this goes from quote to quote. It knows
// nothing of what the text means. It lets some invalid text pass, so whatever
// must agree with a tool about its arguments reads them here too.
package rawjson

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// MaxMembers bounds one array or object, far above what any call needs.
const MaxMembers = 100_000

// maxNesting is the depth at which encoding/json gives up.
const maxNesting = 10_000

// The reasons for which Split fails.
var (
	ErrInvalid = errors.New("not a JSON array or object")
	ErrTooMany = errors.New("too many members")
)

// Split returns an array's items, or an object's names and values in turn, as
// parts of text.
func Split(text []byte) ([][]byte, error) {
	if len(text) < 2 || text[0] != '[' && text[0] != '{' {
		return nil, ErrInvalid
	}
	perMember := 1
	if text[0] == '{' {
		perMember = 2
	}
	parts, depth, start := make([][]byte, 0, 8), 0, 1
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = closingQuote(text, i)
			continue
		case '[', '{':
			depth++
			continue
		case ']', '}':
			if depth--; depth > 0 {
				continue
			}
		case ',', ':':
			if depth > 1 {
				continue
			}
		default:
			continue
		}
		part := bytes.TrimSpace(text[start:i])
		if start = i + 1; len(part) > 0 {
			parts = append(parts, part)
		}
		if len(parts) > MaxMembers*perMember {
			return nil, ErrTooMany
		}
		if depth == 0 && start == len(text) && len(parts)%perMember == 0 {
			return parts, nil
		}
	}
	return nil, ErrInvalid
}

// Members returns an object's values by name. Of two with one name the last
// counts, as in encoding/json.
func Members(text []byte) (map[string][]byte, error) {
	text = bytes.TrimSpace(text)
	if !bytes.HasPrefix(text, []byte("{")) {
		return nil, ErrInvalid
	}
	parts, err := Split(text)
	members := make(map[string][]byte, len(parts)/2)
	for member := range slices.Chunk(parts, 2) {
		name, _ := Unquote(member[0])
		members[name] = member[1]
	}
	return members, err
}

// TooDeep reports whether text, valid or not, must be kept from the fast
// decoder, which recurses without a limit.
func TooDeep(text []byte) bool {
	for i, depth := 0, 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = closingQuote(text, i)
		case ']', '}':
			depth--
		case '[', '{':
			if depth++; depth > maxNesting {
				return true
			}
		}
	}
	return false
}

// closingQuote returns the end of text for a string that has none.
func closingQuote(text []byte, opening int) int {
	for at := opening; ; {
		next := bytes.IndexByte(text[at+1:], '"')
		if next < 0 {
			return len(text)
		}
		at += 1 + next
		run := at
		for text[run-1] == '\\' {
			run--
		}
		if (at-run)%2 == 0 {
			return at
		}
	}
}

// Unquote returns a JSON string's value. As in encoding/json, half a surrogate
// pair or a byte that is not UTF-8 becomes U+FFFD.
func Unquote(quoted []byte) (string, bool) {
	if len(quoted) < 2 || quoted[0] != '"' || quoted[len(quoted)-1] != '"' {
		return "", false
	}
	var value strings.Builder
	value.Grow(len(quoted) - 2)
	for rest := quoted[1 : len(quoted)-1]; len(rest) > 0; {
		at := bytes.IndexByte(rest, '\\')
		if at < 0 {
			value.Write(rest)
			break
		}
		r, size := unescape(rest[at:])
		if size == 0 {
			return "", false
		}
		value.Write(rest[:at])
		value.WriteRune(r)
		rest = rest[at+size:]
	}
	if !utf8.ValidString(value.String()) {
		return string([]rune(value.String())), true
	}
	return value.String(), true
}

// unescape reads the escape that starts text. The size of a wrong one is 0.
func unescape(text []byte) (r rune, size int) {
	if len(text) < 2 {
		return 0, 0
	}
	if i := strings.IndexByte(`n"t\r/bf`, text[1]); i >= 0 {
		return rune("\n\"\t\\\r/\b\f"[i]), 2
	}
	if r = codeUnit(text); r < 0 {
		return 0, 0
	}
	if pair := utf16.DecodeRune(r, codeUnit(text[6:])); pair != utf8.RuneError {
		return pair, 12
	}
	return r, 6
}

// codeUnit reads \uXXXX, or returns -1.
func codeUnit(text []byte) rune {
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return -1
	}
	unit, err := strconv.ParseUint(string(text[2:6]), 16, 16)
	if err != nil {
		return -1
	}
	return rune(unit)
}
