package secret

import (
	"iter"
	"strings"
)

// Text masks whatever looks like a secret: a URL's password, a well-known
// kind of token, a private key, and the value given to a secret name, as in
// API_KEY=…, "password": "…" and --token …. It errs towards masking, so it is
// for records, not for a program's output.
func Text(text string) string { return replace(text, shapes(text)) }

// replace masks the spans [start, end), which come in order.
func replace(text string, spans iter.Seq2[int, int]) string {
	var out strings.Builder
	done := 0
	for start, end := range spans {
		if start >= done {
			out.WriteString(text[done:start])
			out.WriteString(Mask)
		}
		done = max(done, end)
	}
	if done == 0 {
		return text
	}
	out.WriteString(text[done:])
	return out.String()
}

// shapes yields the span of each secret, in one pass over the words of text.
func shapes(text string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		passwordFlag := ""
		for at := 0; at < len(text); {
			end := skip(text, at, isWordByte)
			if end == at {
				if strings.IndexByte("\n;|&", text[at]) >= 0 {
					passwordFlag = ""
				}
				at++
				continue
			}
			switch text[at:end] {
			case "mysql", "mysqldump", "mysqladmin", "mariadb", "sshpass", "login":
				passwordFlag = "-p"
			case "redis-cli":
				passwordFlag = "-a"
			case "curl":
				passwordFlag = "-u"
			}
			from, to := secretAt(text, at, end, passwordFlag)
			if from < to && !yield(from, to) {
				return
			}
			at = max(end, to)
		}
	}
}

// secretAt returns the span of the secret that the word text[start:end] is or
// introduces; an empty span if there is none.
func secretAt(text string, start, end int, passwordFlag string) (from, to int) {
	word, rest := text[start:end], text[end:]
	switch {
	case isToken(word):
		return start, end
	case strings.HasPrefix(rest, "://"):
		return urlPassword(text, end+len("://"))
	case word == "-----BEGIN":
		return privateKey(text, end)
	case word == "--user" && passwordFlag == "-u" && strings.HasPrefix(rest, "="):
		return valueAt(text, end+1)
	case passwordFlag != "" && word != passwordFlag && strings.HasPrefix(word, passwordFlag):
		return valueAt(text, start+len(passwordFlag))
	case strings.EqualFold(word, "identified") && len(rest) > 4 && strings.EqualFold(rest[:4], " by "):
		return valueAt(text, end+4)
	case word == passwordFlag, word == "--user" && passwordFlag == "-u", strings.EqualFold(word, "bearer") && strings.HasPrefix(rest, " "):
		return valueAt(text, skip(text, end, isBlank))
	}
	at := skip(text, skip(text, end, func(c byte) bool { return c == '"' || c == '\'' || c == '\\' }), isBlank)
	switch {
	case at == len(text):
	case (text[at] == '=' || text[at] == ':') && IsName(word):
		if text[at] == '=' && at == end {
			return valueAt(text, at+1)
		}
		at = skip(text, at+1, isBlank)
		// An HTTP header puts its scheme before the secret.
		if after := skip(text, at, isLetter); strings.EqualFold(word, "authorization") && strings.HasPrefix(text[after:], " ") {
			at = after + 1
		}
		return valueAt(text, at)
	case text[end] == ' ' && text[at] != '-' && introduces(text, start, end, at) && IsName(word):
		return valueAt(text, at)
	}
	return 0, 0
}

// introduces reports whether a name that only a blank parts from the next word
// is given that word: as a flag, after "set", or as SQL's PASSWORD 'text'.
func introduces(text string, start, end, next int) bool {
	word := text[start:end]
	return strings.HasPrefix(word, "--") || strings.HasSuffix(text[:start], " set ") || strings.HasPrefix(word, "_auth") ||
		(strings.EqualFold(word, "password") && text[next] == '\'')
}

// valueAt returns the span of the quoted or bare value that starts at at. A
// reference to a variable is not a secret.
func valueAt(text string, at int) (from, to int) {
	inValue := func(c byte) bool { return c > ' ' && strings.IndexByte(`"'&;|`, c) < 0 }
	if at < len(text) && (text[at] == '"' || text[at] == '\'') {
		quote := text[at]
		inValue = func(c byte) bool { return c != quote && c != '\n' }
		at++
	}
	if at < len(text) && text[at] == '$' && text[at-1] != '\'' {
		return 0, 0
	}
	return at, skip(text, at, inValue)
}

// urlPassword finds the password in the authority that starts at at. People
// leave @ unescaped in passwords, so the last one counts.
func urlPassword(text string, at int) (from, to int) {
	authority := text[at:skip(text, at, func(c byte) bool { return c > ' ' && strings.IndexByte(`/"'`, c) < 0 })]
	colon, last := strings.IndexByte(authority, ':'), strings.LastIndexByte(authority, '@')
	if colon < 0 || colon > last {
		return 0, 0
	}
	return at + colon + 1, at + last
}

// privateKey finds the body of a PEM block, given the end of its "-----BEGIN".
func privateKey(text string, at int) (from, to int) {
	const dashes, longestLabel = "-----", 48
	label, _, ok := strings.Cut(text[at:min(len(text), at+longestLabel)], dashes)
	if !ok || !strings.Contains(label, "PRIVATE KEY") {
		return 0, 0
	}
	from = at + len(label) + len(dashes)
	body, _, _ := strings.Cut(text[from:], dashes+"END")
	return from, from + len(body)
}

// isToken knows the prefixes that issuers give their tokens so that scanners
// can find them.
func isToken(word string) bool {
	if len(word) < 20 {
		return false
	}
	switch word[:4] {
	case "AKIA", "ASIA":
		return len(word) == 20 && word == strings.ToUpper(word)
	case "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "xoxb", "xoxp", "xoxa", "xoxs", "xapp", "AIza", "ya29":
		return true
	}
	if strings.HasPrefix(word, "eyJ") {
		return strings.Count(word, ".") == 2
	}
	for _, prefix := range [...]string{"dkr_", "sk-", "sk_live_", "sk_test_", "rk_live_", "whsec_", "github_pat_", "glpat-", "npm_",
		"pypi-", "hf_", "dop_v1_", "hvs.", "SG.", "gsk_", "xai-", "dckr_pat_", "shpat_"} {
		if body, ok := strings.CutPrefix(word, prefix); ok {
			// Names such as npm_config_user_agent have neither digits nor capitals.
			return strings.ContainsAny(body, "0123456789") || body != strings.ToLower(body)
		}
	}
	return false
}

func skip(text string, at int, while func(byte) bool) int {
	for at < len(text) && while(text[at]) {
		at++
	}
	return at
}

func isWordByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' || c == '-' || c == '.' }

func isBlank(c byte) bool { return c == ' ' || c == '\t' }
