// Package secret recognises passwords, keys and tokens, and masks them: by the
// name they go under, by their shape, and by their known value. It knows
// nothing of where the text comes from or goes.
package secret

import "strings"

// Mask stands in for a secret.
const Mask = "***"

// IsName reports whether a variable, flag or field of this name holds a
// secret. It goes by whole words, so API_KEY and authToken do, while KEYBOARD
// and TOKEN_FILE do not.
func IsName(name string) bool {
	found := false
	for rest, first := name, true; rest != ""; first = false {
		var word string
		word, rest = nextWord(rest)
		word = strings.ToLower(word)
		switch word {
		case "key", "keys", "pass", "pw", "auth", "authorization", "credential", "credentials", "creds",
			"cookie", "pat", "jwt", "salt", "dsn", "webhook", "mnemonic", "otp", "psk", "bearer":
			found = true
		case "pwd":
			// Alone it is the shell's folder.
			found = found || !first || rest != ""
		case "file", "path", "dir", "sock", "socket", "stdin", "name", "type", "length", "size",
			"count", "limit", "timeout", "ttl", "enabled", "helper", "command", "cmd", "store":
			// These say something about the secret, or where it is kept.
			if rest == "" {
				return false
			}
		case "public":
			if next, _ := nextWord(rest); strings.EqualFold(next, "key") {
				return false
			}
		default:
			found = found || isCompound(word)
		}
	}
	return found
}

// isCompound covers words that are also written without a separator, as in
// PGPASSWORD.
func isCompound(word string) bool {
	endings := [...]string{"token", "secrets", "apikey", "accesskey", "privatekey",
		"authkey", "passwd", "passphrase", "passcode", "sshpass"}
	for _, end := range endings {
		if strings.HasSuffix(word, end) {
			return true
		}
	}
	return strings.Contains(word, "password") || (strings.Contains(word, "secret") && !strings.Contains(word, "secretar"))
}

// nextWord splits off the first run of letters, which also ends where a
// capital follows a small letter.
func nextWord(s string) (word, rest string) {
	start := 0
	for start < len(s) && !isLetter(s[start]) {
		start++
	}
	end := start
	for end < len(s) && isLetter(s[end]) && (end == start || s[end] >= 'a' || s[end-1] < 'a') {
		end++
	}
	return s[start:end], s[end:]
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// Value returns a variable's value as it may be shown: masked whole if it
// is a secret, and otherwise wherever it has a secret's shape.
func Value(name, value string) string {
	if value != "" && isSecret(name, value) {
		return Mask
	}
	return Text(value)
}
