package secret

import (
	"net/url"
	"slices"
	"strings"
)

// isSecret reports whether a variable's whole value is a secret. A secret's name
// is not enough: AUTH_URL and COOKIE_DOMAIN are settings, whose values ordinary
// output is full of.
func isSecret(name, value string) bool {
	if !IsName(name) {
		return false
	}
	if isToken(value) {
		return true
	}
	var words []string
	for rest := name; rest != ""; {
		var word string
		word, rest = nextWord(rest)
		if word != "" {
			words = append(words, strings.ToLower(word))
		}
	}
	// Whoever knows a webhook's path can use it.
	pathIsSecret := slices.Contains(words, "webhook") || slices.Contains(words, "secret")
	if strings.HasPrefix(value, "http://") || strings.HasPrefix(value, "https://") {
		return !isPlainAddress(value, pathIsSecret)
	}
	switch words[len(words)-1] {
	case "url", "urls", "uri", "endpoint", "issuer", "audience", "origin", "origins",
		"callback", "redirect", "host", "hostname", "domain", "addr", "address":
		return !isPlainAddress(value, pathIsSecret)
	case "port", "provider", "providers", "method", "mode", "strategy", "scheme", "driver", "backend", "algorithm", "alg",
		"region", "realm", "scope", "scopes", "prefix", "version", "format",
		"in", "expiry", "expires", "expiration", "lifetime", "age", "rounds", "samesite", "secure", "required", "disabled":
		return !isPlainWord(value)
	}
	return true
}

// isPlainAddress reports whether a value is a host or URL, or a list of them, with
// nothing in it that could let somebody in.
func isPlainAddress(value string, pathIsSecret bool) bool {
	for address := range strings.SplitSeq(value, ",") {
		address = strings.TrimSpace(address)
		if !strings.Contains(address, "://") {
			address = "//" + address
		}
		parsed, err := url.Parse(address)
		if err != nil || parsed.User != nil || parsed.RawQuery != "" || parsed.Fragment != "" || !isPlainWord(parsed.Hostname()) {
			return false
		}
		local := parsed.Hostname() == "localhost" || parsed.Hostname() == "127.0.0.1"
		if !isPlainWord(parsed.Path) || (pathIsSecret && !local && len(parsed.Path) > 1) {
			return false
		}
	}
	return true
}

// isPlainWord reports whether text is made of short runs of letters and digits, as
// words and numbers are and keys are not.
func isPlainWord(text string) bool {
	const longestWord, longestMixed = 20, 10
	separates := func(r rune) bool { return strings.ContainsRune("-_./:,@ ", r) }
	for run := range strings.FieldsFuncSeq(text, separates) {
		letters := skip(run, 0, isLetter) == len(run)
		mixed := skip(run, 0, func(c byte) bool { return isLetter(c) || isDigit(c) }) == len(run)
		plain := (letters && len(run) <= longestWord) || (mixed && len(run) <= longestMixed)
		if !plain {
			return false
		}
	}
	return true
}
