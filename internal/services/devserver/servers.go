package devserver

import (
	"cmp"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/services/projectfile"
)

// Server is a program that is known to listen on a port.
type Server struct {
	Title string

	// Port is the one that it takes when it is told nothing.
	Port int

	// programs and subcommands are parted by spaces. "-" stands for no subcommand,
	// and no subcommands for any.
	programs, subcommands string

	// flags give it the port, which stands for the %s. Without any, it reads PORT.
	flags string

	// lastWins says that a second --port overrides the first.
	lastWins bool
}

// Without --strictPort, Vite moves to the next free port, where nobody expects it.
const viteFlags = "--port %s --strictPort"

var servers = []Server{
	{Title: "Vite", Port: 5173, programs: "vite", subcommands: "- dev serve", flags: viteFlags, lastWins: true},
	{Title: "Vite", Port: 4173, programs: "vite", subcommands: "preview", flags: viteFlags, lastWins: true},
	{Title: "VitePress", Port: 5173, programs: "vitepress", subcommands: "- dev", flags: viteFlags},
	{Title: "React Router", Port: 5173, programs: "react-router", subcommands: "dev", flags: viteFlags},
	{Title: "Remix", Port: 5173, programs: "remix", subcommands: "vite:dev", flags: viteFlags},
	{Title: "Next.js", Port: 3000, programs: "next", subcommands: "- dev start", lastWins: true},
	{Title: "Nuxt", Port: 3000, programs: "nuxt nuxi", subcommands: "- dev", flags: "--port %s"},
	{Title: "Astro", Port: 4321, programs: "astro", subcommands: "dev preview", flags: "--port %s"},
	{Title: "Angular", Port: 4200, programs: "ng", subcommands: "serve s dev", flags: "--port %s"},
	{Title: "Ember", Port: 4200, programs: "ember", subcommands: "serve server s", flags: "--port %s"},
	{Title: "Create React App", Port: 3000, programs: "react-scripts craco", subcommands: "start"},
	{Title: "Vue CLI", Port: 8080, programs: "vue-cli-service", subcommands: "serve", flags: "--port %s"},
	{Title: "webpack", Port: 8080, programs: "webpack rspack", subcommands: "serve", flags: "--port %s"},
	{Title: "webpack", Port: 8080, programs: "webpack-dev-server", flags: "--port %s"},
	{Title: "Rsbuild", Port: 3000, programs: "rsbuild", subcommands: "- dev", flags: "--port %s"},
	{Title: "Gatsby", Port: 8000, programs: "gatsby", subcommands: "develop", flags: "--port %s"},
	{Title: "Docusaurus", Port: 3000, programs: "docusaurus", subcommands: "start", flags: "--port %s"},
	{Title: "Expo", Port: 8081, programs: "expo", subcommands: "start", flags: "--port %s"},
	{Title: "Storybook", Port: 6006, programs: "storybook", subcommands: "dev", flags: "--port %s"},
	{Title: "Wrangler", Port: 8787, programs: "wrangler", subcommands: "dev", flags: "--port %s"},
	{Title: "serve", Port: 3000, programs: "serve"},
	{Title: "http-server", Port: 8080, programs: "http-server"},
	{Title: "Django", Port: 8000, programs: "manage.py django-admin", subcommands: "runserver", flags: "%s"},
	{Title: "Flask", Port: 5000, programs: "flask", flags: "--port %s"},
	{Title: "FastAPI", Port: 8000, programs: "fastapi", subcommands: "dev run", flags: "--port %s"},
	{Title: "Uvicorn", Port: 8000, programs: "uvicorn", flags: "--port %s"},
	{Title: "Python's http.server", Port: 8000, programs: "http.server", subcommands: "-", flags: "%s"},
	{Title: "Rails", Port: 3000, programs: "rails", subcommands: "server s"},
	{Title: "Redis", Port: 6379, programs: "redis-server valkey-server", flags: "--port %s"},
}

// Recognise returns the server that a command ends with.
func Recognise(command string) (Server, bool) {
	words := LastCall(command)
	if len(words) == 0 {
		return Server{}, false
	}
	subcommand := "-"
	if len(words) > 1 && !strings.HasPrefix(words[1], "-") {
		subcommand = words[1]
	}
	for _, s := range servers {
		isProgram := slices.Contains(strings.Fields(s.programs), words[0])
		if isProgram && (s.subcommands == "" || slices.Contains(strings.Fields(s.subcommands), subcommand)) {
			return s, true
		}
	}
	return Server{}, false
}

// TriesPorts reports whether a command may listen on its port for a moment before its
// server does, to see that it is free. Vite and most other dev servers for Node do.
func TriesPorts(command string) bool {
	_, isScript := ParseScriptCall(command)
	_, isKnown := Recognise(command)
	return isScript || (isKnown && Scheme("", command) == "http")
}

// PassPort returns a command that listens on PORT, if it knows how. It looks
// through a package's script, and replaces a port that is written out for a known
// server, or that is the preferred one. Examples:
//
//	npm run dev                 npm run dev -- --port $PORT --strictPort   (the script is "vite")
//	redis-server --port 6390    redis-server --port $PORT
//	node api.js                 node api.js
func PassPort(files *projectfile.Reader, dir, command string, preferred int) string {
	script, separator := scriptOf(files, dir, command)
	inner := cmp.Or(script, command)
	if Names(command, "PORT") || Names(inner, "PORT") {
		return command
	}
	server, known := Recognise(inner)
	_, innerOpen := Calls(inner)
	_, outerOpen := Calls(command)
	canAppend := known && innerOpen && outerOpen
	withFlags := func(flags string) string {
		return strings.TrimSpace(command) + separator + strings.Replace(flags, "%s", PortVariable(), 1)
	}
	if port, from, to := findWrittenPort(command); port != 0 {
		if !known && port != preferred { // it may be another program's
			return command
		}
		return command[:from] + PortVariable() + command[to:]
	}
	port, from, to := findWrittenPort(inner)
	switch {
	case port != 0 && canAppend && server.lastWins:
		return withFlags(cmp.Or(server.flags, "--port %s"))
	case port != 0 && (known || port == preferred) && isOnlyAScript(command):
		// The script's programs are on a service's PATH, so its text can stand for it.
		return inner[:from] + PortVariable() + inner[to:]
	case port == 0 && canAppend && server.flags != "":
		return withFlags(server.flags)
	}
	return command
}

// Scheme returns how a service's URL starts, going by its program or its name.
func Scheme(name, command string) string {
	schemes := map[string]string{
		"redis": "redis", "redis-server": "redis", "valkey": "redis", "valkey-server": "redis",
		"postgres": "postgres", "postgresql": "postgres", "mongo": "mongodb", "mongod": "mongodb", "mongodb": "mongodb",
		"mysql": "mysql", "mysqld": "mysql", "mariadb": "mysql", "mariadbd": "mysql",
	}
	program := ""
	if words := LastCall(command); len(words) > 0 {
		program = words[0]
	}
	return cmp.Or(schemes[program], schemes[strings.ToLower(name)], "http")
}
