package proc

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/deskrig/deskrig/internal/base/envfile"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/services/devserver"
	"github.com/deskrig/deskrig/internal/services/projectfile"
)

// dotenvNames are the files that Vite, Next.js, Rails and the like load by
// themselves. A later one overrides an earlier one, and none a variable that is set.
var dotenvNames = []string{".flaskenv", ".env", ".env.development", ".env.local", ".env.development.local"}

// Source is where settings are looked up.
type Source struct {
	Files *projectfile.Reader

	// Abs makes a path of the settings absolute.
	Abs func(string) string

	// Project is the caller's, and Env its environment.
	Project string
	Env     spawn.Env
}

// Definition is settings that have been checked, with their files read. All that it
// lacks is its ports, which are only certain once they are claimed.
type Definition struct {
	// Cwd and EnvFile are real paths.
	Settings

	top     string
	outer   spawn.Env
	command string
	envText []byte
	dotenvs [][]byte
}

// Define checks the settings and reads their files.
func (s Settings) Define(from Source) (*Definition, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	d := &Definition{Settings: s, top: from.Project, outer: from.Env, command: s.Command}
	var err error
	d.Cwd, err = realpath.Resolve(from.Abs(s.Cwd))
	if err != nil {
		return nil, fault.From(err).With("argument", "cwd")
	}
	if err := d.CheckCwd(); err != nil && (!s.AfterStep || projectfile.Exists(d.Cwd)) {
		return nil, err
	}
	if s.EnvFile != "" {
		path := from.Abs(s.EnvFile)
		if !projectfile.Exists(path) && !filepath.IsAbs(s.EnvFile) && projectfile.Exists(d.Cwd, s.EnvFile) {
			path = filepath.Join(d.Cwd, s.EnvFile)
		}
		d.EnvFile, d.envText, err = from.Files.Require(path)
		if err != nil {
			return nil, fault.From(err).With("argument", "env_file")
		}
	}
	if s.AutoPort && !s.MayListen {
		d.command = devserver.PassPort(from.Files, d.Cwd, s.Command, s.Port)
	}
	if s.Stack != "" || s.AutoPort {
		for _, dir := range slices.Backward(projectfile.Upward(d.Cwd, from.Project)) {
			for _, name := range dotenvNames {
				if text := from.Files.ForProgram(dir, name); text != nil {
					d.dotenvs = append(d.dotenvs, text)
				}
			}
		}
	}
	return d, nil
}

// OwnVariable returns what env or the env file gives a variable.
func (d *Definition) OwnVariable(name string) string {
	if value, isSet := d.Env[name]; isSet {
		return value
	}
	variables, _ := envfile.Parse(d.EnvFile, d.envText, d.outer)
	return variables[name]
}

// Peer describes the service's port to its stack. ok is false if it has none.
func (s Settings) Peer() (peer Peer, ok bool) {
	peer = Peer{Name: s.Name, Preferred: s.Port, Auto: s.AutoPort}
	url, err := parseReadyURL(s.ReadyURL)
	if err == nil && s.Port == 0 && (!s.AutoPort || url.address.Port() != "") {
		peer.Preferred = url.port
	}
	if s.Step || (peer.Preferred == 0 && !peer.Auto) {
		return peer, false
	}
	if _, isServer := devserver.Recognise(s.Command); peer.Preferred == 0 && isServer {
		peer.Preferred = devserver.WrittenPort(s.Command)
	}
	peer.Port = peer.Preferred
	peer.Scheme = s.scheme()
	return peer, true
}

// SpeaksHTTP is false for a service that is known as a database.
func (s Settings) SpeaksHTTP() bool { return strings.HasPrefix(s.scheme(), "http") }

func (s Settings) scheme() string {
	if strings.HasPrefix(s.ReadyURL, "https:") {
		return "https"
	}
	return devserver.Scheme(s.Name, s.Command)
}

// Bind returns the spec that the definition comes to with these ports.
func (d *Definition) Bind(peers []Peer) (Spec, error) {
	spec := Spec{Settings: d.Settings, Written: d.Settings, Top: d.top, Peers: peers}
	spec.Command = d.command
	own, hasPort := findPeer(peers, d.Name)
	if d.InStack() {
		spec.Shared = variablesOf(peers)
	} else {
		spec.Shared = map[string]string{}
	}
	if hasPort {
		spec.Shared["PORT"] = strconv.Itoa(own.Port)
		spec.ReadyURL = own.inReadyURL(d.ReadyURL)
		if d.AutoPort {
			spec.Port = own.Port
		}
	}
	outer := d.outer.WithAll(spec.Shared)
	var err error
	spec.Env, err = envfile.Parse(d.EnvFile, d.envText, outer)
	if err != nil {
		return spec, err
	}
	for name, value := range d.Env {
		spec.Env[name] = expandOnly(value, spec.Shared)
	}
	for name, value := range spec.Env {
		spec.Env[name] = follow(peers, name, value)
	}
	if d.AutoPort {
		delete(spec.Env, "PORT")
	}
	d.followUnnamed(&spec, outer)
	if d.WatchesDotenv {
		spec.DotenvSum = fmt.Sprintf("%x", sha256.Sum256(slices.Concat(d.dotenvs...)))
	}
	return spec, spec.Compile()
}

// followUnnamed deals with the variables that the program would get without
// Deskrig: its caller's, and those of the .env files that it loads. One that names a
// port which has moved is set to follow it. One such as REDIS_URL keeps its password
// and path, which the stack's plain value would otherwise hide.
func (d *Definition) followUnnamed(spec *Spec, outer spawn.Env) {
	if len(spec.Peers) == 0 {
		return
	}
	ambient := map[string]string{}
	for _, text := range d.dotenvs {
		maps.Copy(ambient, parseLeniently(text, outer))
	}
	for _, entry := range d.outer {
		name, value, _ := strings.Cut(entry, "=")
		ambient[name] = value
	}
	for name, value := range ambient {
		_, isOwn := spec.Env[name]
		_, isShared := spec.Shared[name]
		followed := follow(spec.Peers, name, value)
		switch {
		case isOwn, isShared && (name == "PORT" || value == ""):
		case isShared:
			spec.Shared[name] = followed
		case followed != value:
			spec.Env[name] = followed
		}
	}
}

// parseLeniently keeps the lines that it can read of a file that is another program's.
func parseLeniently(text []byte, outer spawn.Env) map[string]string {
	variables, err := envfile.Parse("", text, outer)
	if err == nil {
		return variables
	}
	variables = map[string]string{}
	for line := range strings.Lines(string(text)) {
		one, _ := envfile.Parse("", []byte(line), outer)
		maps.Copy(variables, one)
	}
	return variables
}
