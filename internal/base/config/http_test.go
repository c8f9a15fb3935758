package config

import "testing"

func TestPublicURLIsAnHTTPSOrigin(t *testing.T) {
	for address, want := range map[string]string{
		"https://desk.test":      "https://desk.test",
		"HTTPS://Desk.Test:443/": "https://desk.test",
		"https://[fd00::1]:8443": "https://[fd00::1]:8443",
		"http://desk.test":       "",
		"desk.test":              "",
		"https://desk.test/rig":  "",
		"https://me@desk.test":   "",
		"https://书桌.test":        "",
	} {
		cfg, err := Parse("config.toml", []byte("[http]\npublic_url = '"+address+"'\n"))
		if (err != nil) != (want == "") || (err == nil && cfg.HTTP.PublicOrigin() != want) {
			t.Errorf("%s: %v, %v", address, cfg, err)
		}
	}
}
