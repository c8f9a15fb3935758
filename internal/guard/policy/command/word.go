package command

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// maxBraces bounds the words that one brace expansion is followed to.
const maxBraces = 1024

// splitter gathers the fields that words expand to.
type splitter struct {
	fields  []string
	current string
	started bool
}

func (s *splitter) add(text string) {
	s.current += text
	s.started = true
}

func (s *splitter) end() {
	if s.started {
		s.fields = append(s.fields, s.current)
	}
	s.current, s.started = "", false
}

// split adds the result of an unquoted expansion.
func (s *splitter) split(text string) {
	for text != "" {
		i := strings.IndexAny(text, " \t\n")
		if i < 0 {
			s.add(activateGlobs(text))
			return
		}
		if i > 0 {
			s.add(activateGlobs(text[:i]))
		}
		s.end()
		text = text[i+1:]
	}
}

// fields expands words as a command's arguments.
func (a *analyser) fields(words []*syntax.Word) []string {
	s := splitter{fields: make([]string, 0, len(words))}
	for _, word := range words {
		if !slices.ContainsFunc(word.Parts, hasBrace) {
			a.expand(&s, word.Parts, true)
			s.end()
			continue
		}
		// A copy, since splitting rewrites the word and a loop comes here again.
		braced := &syntax.Word{Parts: slices.Clone(word.Parts)}
		syntax.SplitBraces(braced)
		count := 0
		for each, err := range expand.BracesSeq(nil, braced) {
			count++
			if err != nil || count > maxBraces {
				a.substitutions(word)
				s.fields = append(s.fields, unknown)
				break
			}
			a.expand(&s, each.Parts, true)
			s.end()
		}
	}
	a.spend(len(s.fields))
	return s.fields
}

// hasBrace leaves out a long literal: splitting braces recurses into each pair.
func hasBrace(part syntax.WordPart) bool {
	lit, ok := part.(*syntax.Lit)
	return ok && strings.Contains(lit.Value, "{") && len(lit.Value) < 1<<16
}

// expandWord expands a word that stays one, such as a redirection's.
func (a *analyser) expandWord(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	var s splitter
	a.expand(&s, word.Parts, false)
	s.end()
	return strings.Join(s.fields, " ")
}

// expandAssigned expands a variable's value, in which wildcards stay inactive.
func (a *analyser) expandAssigned(word *syntax.Word) string {
	if word != nil && word.Lit() != "" {
		return render(a.expandWord(word), unknown)
	}
	return a.expandWord(word)
}

func (a *analyser) expand(s *splitter, parts []syntax.WordPart, split bool) {
	for i, part := range parts {
		if !a.spend(1 + len(s.current)/256) {
			return
		}
		switch part := part.(type) {
		case *syntax.Lit:
			text := part.Value
			if i == 0 || !s.started {
				text = a.tilde(s, text)
			}
			if text != "" {
				s.add(unescape(text))
			}
		case *syntax.SglQuoted:
			if part.Dollar {
				s.add(printf(part.Value, nil))
			} else {
				s.add(part.Value)
			}
		case *syntax.DblQuoted:
			a.quoted(s, part.Parts, "$`\"\\\n")
		default:
			value := a.value(part)
			_, hasOwnIFS := a.vars["IFS"]
			switch {
			case !split:
				s.add(value)
			case hasOwnIFS:
				s.add(unknownFrom(value))
			default:
				s.split(value)
			}
		}
	}
}

// tilde adds what starts text, if the shell replaces it, and returns the rest.
func (a *analyser) tilde(s *splitter, text string) string {
	if strings.HasPrefix(text, "=") && a.Shell == "zsh" && len(text) > 1 && text[1] != '=' {
		s.add(unknown + "/") // =name is the program's path
		return text[1:]
	}
	if rest, ok := strings.CutPrefix(text, "of=~"); ok {
		s.add("of=")
		text = "~" + rest
	}
	if !strings.HasPrefix(text, "~") {
		return text
	}
	user, _, _ := strings.Cut(text[1:], "/")
	switch user {
	case "", a.Env.Get("USER"):
		s.add(a.lookup("HOME"))
	case "+":
		s.add(a.lookup("PWD"))
	default:
		s.add("/home/" + user)
	}
	return text[1+len(user):]
}

// unescape reads unquoted text.
func unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return activateGlobs(text)
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		out.WriteString(activateGlobs(before))
		if !found || after == "" {
			return out.String()
		}
		out.WriteByte(after[0])
		text = after[1:]
	}
}

// quoted adds text in which a backslash only escapes the special characters.
func (a *analyser) quoted(s *splitter, parts []syntax.WordPart, special string) {
	var out strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			for i, text := 0, part.Value; i < len(text); i++ {
				if text[i] == '\\' && i+1 < len(text) && strings.IndexByte(special, text[i+1]) >= 0 {
					i++
				}
				out.WriteByte(text[i])
			}
		case *syntax.ParamExp:
			if len(parts) == 1 && a.params != nil && isPlainParameter(part) && part.Param.Value == "@" {
				for i, param := range a.params {
					if i > 0 {
						s.end()
					}
					s.add(param)
				}
				return
			}
			out.WriteString(a.value(part))
		default:
			out.WriteString(a.value(part))
		}
	}
	s.add(out.String())
}

func (a *analyser) hereDocument(r *syntax.Redirect) string {
	if r.Hdoc == nil {
		return ""
	}
	if delimiter := r.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		return r.Hdoc.Lit()
	}
	var s splitter
	a.quoted(&s, r.Hdoc.Parts, "$`\\\n")
	return s.current
}
