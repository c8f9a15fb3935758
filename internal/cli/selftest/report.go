package selftest

import (
	"context"
	"encoding/json"
	"os"
	"os/user"
	"regexp"
	"strings"

	"github.com/shirou/gopsutil/v4/host"

	"github.com/deskrig/deskrig/internal/base/doctor"
	"github.com/deskrig/deskrig/internal/base/secret"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

// maxDetail bounds a finding, in bytes.
const maxDetail = 1500

// report passes findings on without secrets, and without the names of the person and their machine.
type report struct {
	found   func(...doctor.Finding)
	secrets *secret.Masker
	folders *strings.Replacer
	names   []*regexp.Regexp
	failed  bool
}

func newReport(env spawn.Env, scratch string, found func(...doctor.Finding)) *report {
	var folders []string
	for _, pair := range [][2]string{{scratch, "SCRATCH"}, {env.Home(), "~"}} {
		if len(pair[0]) > 1 {
			inJSON, _ := json.Marshal(pair[0]) // a string always encodes
			folders = append(folders, pair[0], pair[1], strings.Trim(string(inJSON), `"`), pair[1])
		}
	}
	r := &report{found: found, secrets: secret.NewMasker(env), folders: strings.NewReplacer(folders...)}
	machine, _ := os.Hostname()
	shortMachine, _, _ := strings.Cut(machine, ".")
	names := []string{machine, shortMachine, env.Get("USER"), env.Get("USERNAME")}
	if account, err := user.Current(); err == nil {
		names = append(names, account.Username)
	}
	for _, name := range names {
		if name != "" {
			r.names = append(r.names, regexp.MustCompile(`(?i)(^|[^\pL\pN])`+regexp.QuoteMeta(strings.ToValidUTF8(name, ""))+`($|[^\pL\pN])`))
		}
	}
	return r
}

func (r *report) add(name, detail string, err error) {
	if err == nil {
		r.found(doctor.Finding{Name: name, Status: doctor.OK, Detail: detail})
		return
	}
	r.failed = true
	r.found(doctor.Finding{Name: name, Status: doctor.Fail, Detail: r.clean(err.Error())})
}

// addLog shows the end of the daemon's log after a failure, since the log is about to go.
func (r *report) addLog(path string) {
	const lastLines = 6
	text, _ := os.ReadFile(path)
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	if r.failed && len(text) > 0 {
		detail := r.clean(strings.Join(lines[max(0, len(lines)-lastLines):], "\n"))
		r.found(doctor.Finding{Name: "log", Status: doctor.Warn, Detail: detail})
	}
}

func (r *report) clean(text string) string {
	text = r.folders.Replace(secret.Text(r.secrets.Mask(text)))
	for _, name := range r.names {
		text = name.ReplaceAllString(text, "${1}NAME${2}")
	}
	text = strings.ToValidUTF8(text[:min(len(text), maxDetail)], "")
	return strings.ReplaceAll(strings.TrimSpace(text), "\n", " | ")
}

func systemName(ctx context.Context) string {
	platform, _, release, err := host.PlatformInformationWithContext(ctx)
	if err != nil {
		return "of an unknown release"
	}
	return strings.TrimSpace(platform + " " + release)
}
