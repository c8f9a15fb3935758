package secret

import (
	"strings"
	"testing"
)

func TestNames(t *testing.T) {
	for name := range strings.FieldsSeq(`API_KEY apiKey OPENAI_APIKEY GITHUB_TOKEN PGPASSWORD MYSQL_PWD DB_PASS
		AWS_SECRET_ACCESS_KEY client-secret --password npm_config__authToken SENTRY_DSN KEY_2 GH_PAT NEXTAUTH_SECRET`) {
		if !IsName(name) {
			t.Errorf("%s is not taken for a secret", name)
		}
	}
	for name := range strings.FieldsSeq(`PATH PWD OLDPWD HOME SSH_AUTH_SOCK GIT_AUTHOR_NAME KEYBOARD MONKEY XAUTHORITY
		TOKENIZERS_PARALLELISM MAX_TOKENS TOKEN_FILE SSH_ASKPASS --password-stdin SSH_PUBLIC_KEY COMPASS`) {
		if IsName(name) {
			t.Errorf("%s is taken for a secret", name)
		}
	}
}

func TestTextMasksShapes(t *testing.T) {
	filler := strings.Repeat("a1", 18)
	for text, want := range map[string]string{
		"psql postgres://ann:p@ss@db:5432/app":                              "psql postgres://ann:***@db:5432/app",
		"redis://:plum@cache":                                               "redis://:***@cache",
		"API_KEY=plum make":                                                 "API_KEY=*** make",
		`export DB_PASSWORD="two words"; ls`:                                `export DB_PASSWORD="***"; ls`,
		`{"password": "plum", "user": "ann"}`:                               `{"password": "***", "user": "ann"}`,
		"deploy --token plum --now":                                         "deploy --token *** --now",
		"get 'https://x.test/?token=plum&a=b'":                              "get 'https://x.test/?token=***&a=b'",
		`curl -H "Authorization: Basic cGx1bQ==" -u ann:plum x`:             `curl -H "Authorization: Basic ***" -u *** x`,
		"mysql -pplum app; mkdir -p a":                                      "mysql -p*** app; mkdir -p a",
		"curl -uann:plum --user=ann:plum x":                                 "curl -u*** --user=*** x",
		"aws configure set aws_secret_access_key plum":                      "aws configure set aws_secret_access_key ***",
		"npm config set //x.test/:_authToken plum":                          "npm config set //x.test/:_authToken ***",
		"ALTER USER ann PASSWORD 'plum'":                                    "ALTER USER ann PASSWORD '***'",
		"CREATE USER ann IDENTIFIED BY 'plum'":                              "CREATE USER ann IDENTIFIED BY '***'",
		"echo dkr_" + filler:                                                "echo ***",
		"echo ghp_" + filler + " sk-" + filler:                              "echo *** ***",
		"-----BEGIN EC PRIVATE KEY-----\nabc\n-----END EC PRIVATE KEY-----": "-----BEGIN EC PRIVATE KEY-----***-----END EC PRIVATE KEY-----",
	} {
		if got := Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
	for _, text := range []string{"", "go test ./...", "http://localhost:3000/a@b", "TOKEN=$TOKEN make", "TOKEN= make", "ssh://git@host:22/x", "grep password file", "npm_config_user_agent_name"} {
		if got := Text(text); got != text {
			t.Errorf("Text(%q) = %q", text, got)
		}
	}
}

func TestMaskerHidesOnlyKnownValues(t *testing.T) {
	m := NewMasker([]string{"A_KEY=abcdef", "B_KEY=defghi", "USE_AUTH=true", "HOME=/home/ann", "DB=pg://ann:damson@db", "PEM_KEY=line-one\nline-two\n"})
	got := m.Mask("abcdefghi true /home/ann damson line-one\r\nline-two token=x")
	if want := "*** true /home/ann *** ***\r\n*** token=x"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if n := m.Unfinished("see dams"); n != 4 {
		t.Errorf("Unfinished = %d, want 4", n)
	}
	none := NewMasker([]string{"HOME=/home/ann"})
	if none != nil || none.Mask("plum") != "plum" || none.With("plum").Mask("a plum") != "a ***" {
		t.Error("a nil masker misbehaves")
	}
}

func TestSettingsUnderASecretsNameAreShown(t *testing.T) {
	for entry := range strings.FieldsSeq(`AUTH_URL=http://localhost:3000 NEXT_AUTH_URL=https://auth.example.com/api/auth
		TOKEN_ENDPOINT=https://id.example.com/oauth2/token AUTH_HOST=localhost COOKIE_DOMAIN=example.com AUTH_PROVIDER=github
		JWT_ISSUER=my-application JWT_ALGORITHM=RS256-PSS AUTH_SERVER=http://127.0.0.1:8080 WEBHOOK_URL=http://localhost:3000/hook`) {
		name, value, _ := strings.Cut(entry, "=")
		if Value(name, value) != value || NewMasker([]string{entry}) != nil {
			t.Errorf("%s is masked", entry)
		}
	}
	for entry := range strings.FieldsSeq(`AUTH_URL=http://ann:damson@localhost AUTH_URL=https://x.test/?key=damson
		WEBHOOK_URL=https://hooks.example.com/services/abc SENTRY_DSN=https://0a1b2c@sentry.example.com/1 AUTH_SECRET=localhost
		AUTH_URL=https://x.test/0a1b2c3d4e5f6a7b8c9d TOKEN_MODE=0a1b2c3d4e5f6a7b8c9d DB_PASSWORD=postgres`) {
		name, value, _ := strings.Cut(entry, "=")
		if Value(name, value) != Mask || NewMasker([]string{entry}).Mask(value) != Mask {
			t.Errorf("%s is shown", entry)
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add(`curl -u a:b "Authorization: Bearer x" pg://a:b@c KEY='x' -----BEGIN PRIVATE KEY-----`)
	f.Fuzz(func(t *testing.T, text string) {
		if got := Text(text); got != text && !strings.Contains(got, Mask) {
			t.Errorf("Text(%q) = %q", text, got)
		}
		if got := Text("API_KEY=plum " + text); !strings.HasPrefix(got, "API_KEY="+Mask+" ") {
			t.Errorf("%q uncovers the secret before it: %q", text, got)
		}
	})
}
