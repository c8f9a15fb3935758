package detect

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/deskrig/deskrig/internal/services/projectfile"
)

type composeService struct {
	Build    any      `yaml:"build"`
	Ports    []any    `yaml:"ports"`
	Profiles []string `yaml:"profiles"`
}

// addCompose adds a Compose file's containers as one service. If they are all ready
// made, they are what the project's own programs need. If some are built from the
// project, they are another way to run it.
func (d detector) addCompose(stack *Stack) {
	name := projectfile.First(stack.Dir, "compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml")
	if name == "" {
		return
	}
	program, isInstalled := d.composeProgram()
	u := service("compose", stack.Dir, program+" up", 0, name)
	u.Name = unusedName("compose", stack.Units)
	u.AutoPort = false
	builds := false
	override := projectfile.First(stack.Dir,
		"compose.override.yaml", "compose.override.yml", "docker-compose.override.yaml", "docker-compose.override.yml")
	text := ""
	for _, file := range []string{name, override} {
		var parsed struct {
			Services map[string]composeService `yaml:"services"`
		}
		text += d.Files.Text(stack.Dir, file)
		_ = yaml.Unmarshal([]byte(d.Files.Text(stack.Dir, file)), &parsed)
		for _, key := range slices.Sorted(maps.Keys(parsed.Services)) {
			if s := parsed.Services[key]; len(s.Profiles) == 0 {
				builds = builds || s.Build != nil
				u.Port = cmp.Or(u.Port, s.publishedPort())
			}
		}
	}
	// A service with a port gets it as PORT, which would change what such a file means.
	if u.Port == 0 || regexp.MustCompile(`\$\{?PORT\b`).MatchString(text) {
		u.Port = 0
		u.MayListen = true
	}
	hasApps := len(stack.Default) > 0
	switch {
	case !hasApps:
		stack.Default = []string{u.Name}
	case !isInstalled:
		stack.Choices[u.Name] = []string{u.Name}
	case builds:
		stack.Choices[u.Name] = []string{u.Name}
		stack.Choices["local"], stack.Default = stack.Default, nil
	default:
		for i, other := range stack.Units {
			if slices.Contains(stack.Default, other.Name) && !other.frontEnd {
				stack.Units[i].Needs = append(other.Needs, u.Name)
			}
		}
		stack.Default = append(stack.Default, u.Name)
	}
	stack.Units = append(stack.Units, u)
}

func (d detector) composeProgram() (command string, isInstalled bool) {
	commands := []string{"docker-compose", "docker compose", "podman compose"}
	if d.hasComposePlugin() {
		commands = slices.Insert(commands, 0, "docker compose")
	}
	for _, command := range commands {
		program, _, _ := strings.Cut(command, " ")
		if _, err := d.Env.LookPath("", program); err == nil {
			return command, true
		}
	}
	return "docker compose", false
}

// hasComposePlugin looks where docker does. Debian's and Ubuntu's docker come without it.
func (d detector) hasComposePlugin() bool {
	own := cmp.Or(d.Env.Get("DOCKER_CONFIG"), filepath.Join(d.Env.Home(), ".docker"))
	folders := []string{own, "/usr/local/lib/docker", "/usr/local/libexec/docker", "/usr/lib/docker", "/usr/libexec/docker"}
	return slices.ContainsFunc(folders, func(dir string) bool { return projectfile.Exists(dir, "cli-plugins", "docker-compose") })
}

// publishedPort returns the first TCP port of this machine that is a plain number, or 0.
func (s composeService) publishedPort() int {
	for _, entry := range s.Ports {
		short := fmt.Sprint(entry)
		if long, isLong := entry.(map[string]any); isLong {
			short = fmt.Sprintf("%v:%v/%v", long["published"], long["target"], cmp.Or[any](long["protocol"], "tcp"))
		}
		if port := firstNumber(`^(?:127\.0\.0\.1:|0\.0\.0\.0:)?(\d+):\d+(?:/tcp)?$`, short); port != 0 {
			return port
		}
	}
	return 0
}
