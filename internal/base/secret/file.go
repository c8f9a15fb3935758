package secret

import (
	"path/filepath"
	"strings"
)

// IsFile reports whether a file of this name is one that people keep secrets in.
func IsFile(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	switch filepath.Ext(name) {
	case ".example", ".sample", ".template", ".pub":
		return false
	case ".env", ".pem", ".key", ".p12", ".pfx", ".keystore", ".jks", ".tfvars", ".tfstate":
		return true
	}
	switch name {
	case ".npmrc", ".pypirc", ".netrc", "_netrc", ".pgpass", ".git-credentials", ".htpasswd", ".dev.vars",
		"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "credentials", "credentials.json",
		"secrets.json", "secrets.yaml", "secrets.yml", "secrets.toml":
		return true
	}
	return strings.HasPrefix(name, ".env")
}
