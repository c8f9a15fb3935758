package ignore

import "strings"

// setting is one line of a git config. Its section and key are in small letters.
type setting struct{ section, subsection, key, value string }

// parseConfig follows "Syntax" in git-config(1). It passes over a line that it
// cannot read. go-git's gcfg stops for good at forms that git takes, such as a key
// on its section's line, and so would lose every setting after them.
func parseConfig(text string) (settings []setting) {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	var section, subsection string
	for {
		text = strings.TrimLeft(text, " \t\n")
		switch {
		case text == "":
			return settings
		case text[0] == '#' || text[0] == ';':
			_, text, _ = strings.Cut(text, "\n")
		case text[0] == '[':
			section, subsection, text = cutHeader(text[1:])
		default:
			s := setting{section: section, subsection: subsection}
			s.key, s.value, text = cutSetting(text)
			settings = append(settings, s)
		}
	}
}

// cutHeader reads what follows the bracket of [section] or [section "subsection"].
func cutHeader(text string) (section, subsection, rest string) {
	end := strings.IndexAny(text, "\"]\n")
	if end < 0 {
		return "", "", ""
	}
	section = strings.ToLower(strings.TrimSpace(text[:end]))
	if text[end] != '"' {
		return section, "", text[end+1:]
	}
	var name strings.Builder
	i := end + 1
	for ; i < len(text) && text[i] != '"' && text[i] != '\n'; i++ {
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		name.WriteByte(text[i])
	}
	return section, name.String(), strings.TrimPrefix(text[i:], `"]`)
}

// cutSetting reads `key = value`, or a key alone, which means true.
func cutSetting(text string) (key, value, rest string) {
	end := strings.IndexAny(text, "=#;\n")
	if end < 0 {
		end = len(text)
	}
	key = strings.ToLower(strings.TrimSpace(text[:end]))
	text, hasValue := strings.CutPrefix(text[end:], "=")
	if !hasValue {
		return key, "true", text
	}
	value, rest = cutValue(strings.TrimLeft(text, " \t"))
	return key, value, rest
}

// cutValue reads up to the end of the line, or to a comment.
func cutValue(text string) (value, rest string) {
	var out []byte
	quoted := false
	kept := 0 // the length of out without the unquoted blanks at its end
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\n', !quoted && (c == '#' || c == ';'):
			return string(out[:kept]), text[i:]
		case c == '"':
			quoted = !quoted
		case c == '\\' && i+1 < len(text):
			i++
			out = append(out, unescape(text[i])...)
		case !quoted && (c == ' ' || c == '\t'):
			out = append(out, c)
			continue
		default:
			out = append(out, c)
		}
		kept = len(out)
	}
	return string(out[:kept]), ""
}

func unescape(c byte) []byte {
	switch c {
	case '\n': // the value goes on in the next line
		return nil
	case 'n':
		return []byte{'\n'}
	case 't':
		return []byte{'\t'}
	}
	return []byte{c}
}
