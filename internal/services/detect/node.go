package detect

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/services/deps"
	"github.com/deskrig/deskrig/internal/services/devserver"
	"github.com/deskrig/deskrig/internal/services/projectfile"
)

// maxHops bounds how far one script is followed to the next.
const maxHops = 4

// devScript returns the name of the script that a developer would run, or "".
func devScript(p devserver.Package) string {
	for _, name := range []string{"dev", "start:dev", "develop", "start", "serve"} {
		if p.Scripts[name] != "" {
			return name
		}
	}
	return ""
}

func (d detector) node(dir string) []Unit {
	p := devserver.ReadPackage(d.Files, dir)
	script := devScript(p)
	runsMembers := regexp.MustCompile(`\b(turbo|nx|lerna|workspaces?|vp run)\b|(^|\s)(-r|-w|-ws|-F|--recursive|--filter|--parallel)\b`)
	members := deps.Members(d.Files, dir)
	switch {
	case len(members) > 0 && (script == "" || runsMembers.MatchString(d.withItsScripts(p, script))):
		return d.workspace(dir, members, d.withItsScripts(p, script))
	case script == "":
		return nil
	}
	return d.script(dir, script, 0)
}

// withItsScripts returns a script's text, and that of the scripts named after it.
func (detector) withItsScripts(p devserver.Package, script string) string {
	text := p.Scripts[script]
	for name, other := range p.Scripts {
		if strings.HasPrefix(name, script+":") && (strings.Contains(text, name) || strings.Contains(text, script+":*")) {
			text += " " + other
		}
	}
	return text
}

// workspace starts each package by itself, so that each has its own port and log. If
// the top script names some, the rest are only offered.
func (d detector) workspace(dir string, members []string, topScript string) (units []Unit) {
	words := strings.FieldsFunc(topScript, func(r rune) bool { return strings.ContainsRune(" \"'=,", r) })
	var named []string
	for _, member := range members {
		p := devserver.ReadPackage(d.Files, member)
		relative, _ := filepath.Rel(dir, member)
		parts := strings.Split(filepath.ToSlash(relative), "/")
		if script := devScript(p); script != "" && !slices.ContainsFunc(parts, isSideFolder) {
			units = append(units, d.script(member, script, 0)...)
		}
		if slices.ContainsFunc(words, func(word string) bool {
			word = strings.TrimSuffix(strings.TrimPrefix(word, "./"), "...")
			return word == p.Name || word == filepath.ToSlash(relative)
		}) {
			named = append(named, member)
		}
	}
	for i := range units {
		units[i].optional = len(named) > 0 && !slices.Contains(named, units[i].Cwd)
	}
	return units
}

// script returns the services that a script comes to: several, if it runs others side by side.
func (d detector) script(dir, name string, hops int) []Unit {
	p := devserver.ReadPackage(d.Files, dir)
	if units := d.parts(dir, p, p.Scripts[name], hops); len(units) > 0 {
		return units
	}
	text := p.Scripts[name]
	command := d.Manager(dir) + " run " + devserver.Quote(name)
	u := d.nodeService(dir, command, text)
	u.Why = fmt.Sprintf("the script %s of package.json%s", name, u.Why)
	return []Unit{u}
}

// parts returns nothing unless all of a script can be told as services.
func (d detector) parts(dir string, p devserver.Package, text string, hops int) (units []Unit) {
	commands := sideBySide(p, text)
	if call, isCall := devserver.ParseScriptCall(text); isCall && call.Dir != "" {
		commands = []string{text}
	}
	for _, command := range commands {
		call, isCall := devserver.ParseScriptCall(command)
		calls, _ := devserver.Calls(command)
		onlyMoves := len(calls) == 1 || (len(calls) == 2 && calls[0][0] == "cd")
		to := filepath.Join(dir, call.Dir)
		isScript := isCall && onlyMoves && len(call.Args) == 0 && realpath.Within(d.Top, to) &&
			devserver.ReadPackage(d.Files, to).Scripts[call.Script] != ""
		switch {
		case hops >= maxHops || (!isScript && len(commands) == 1):
			return nil
		case isScript:
			found := d.script(to, call.Script, hops+1)
			if to == dir && len(found) == 1 {
				found[0].Name = strings.TrimPrefix(call.Script, "dev:")
			}
			units = append(units, found...)
		default:
			u := d.nodeService(dir, command, command)
			u.Why = "a part of a script of package.json" + u.Why
			units = append(units, u)
		}
	}
	return units
}

// sideBySide returns the commands that a script hands to concurrently or npm-run-all.
func sideBySide(p devserver.Package, text string) (commands []string) {
	calls, _ := devserver.Calls(text)
	words := devserver.LastCall(text)
	if len(calls) != 1 || len(words) < 2 || !strings.HasPrefix(text, words[0]) {
		return nil
	}
	takesScripts := words[0] == "run-p" || (words[0] == "npm-run-all" && (words[1] == "-p" || words[1] == "--parallel"))
	if !takesScripts && words[0] != "concurrently" {
		return nil
	}
	valueFlags := strings.Fields("-n --names -c --prefix-colors -p --prefix -s --success -m --max-processes -t --restart-tries")
	for i, word := range words[1:] {
		if strings.HasPrefix(word, "-") || (!takesScripts && slices.Contains(valueFlags, words[i])) {
			continue
		}
		manager, pattern, hasColon := strings.Cut(word, ":")
		switch {
		case takesScripts:
			pattern = word
		case !hasColon || !slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, manager):
			commands = append(commands, word)
			continue
		}
		var matching []string
		for name := range p.Scripts {
			if matches, _ := filepath.Match(pattern, name); matches {
				matching = append(matching, "npm run "+devserver.Quote(name))
			}
		}
		if len(matching) == 0 {
			return nil
		}
		slices.Sort(matching)
		commands = append(commands, matching...)
	}
	return commands
}

// nodeService finds out the port of a command whose program is run by text. Its Why
// is the end of a sentence.
func (d detector) nodeService(dir, command, text string) Unit {
	u := service(deps.Node, dir, command, devserver.WrittenPort(text), "")
	server, isKnown := devserver.Recognise(text)
	switch {
	case isKnown:
		configured := firstNumber(`(?s)\bserver:\s*\{[^{}]*?\bport:\s*(\d+)`, d.Files.Text(dir, projectfile.First(dir,
			"vite.config.ts", "vite.config.js", "vite.config.mts", "vite.config.mjs", "astro.config.mjs", "astro.config.ts")))
		u.Port = cmp.Or(u.Port, configured, server.Port)
		u.Why = ", " + server.Title
		u.frontEnd = true
		if server.Title == "Create React App" {
			u.Env = map[string]string{"BROWSER": "none"}
		}
	case u.Port == 0:
		source := d.nodeSource(dir, text)
		bunServes := strings.Contains(text, "bun") && strings.Contains(source, "serve(") && !strings.Contains(source, "port:")
		readsPORT := regexp.MustCompile(`env(\.PORT\b|\[.PORT.\])|\bPORT\b[^\n]*\} = process\.env`).MatchString(source)
		fallback := firstNumber(`\bPORT\b.{0,8}?(?:\|\||\?\?|=)\s*['"]?(\d{2,5})\b`, source)
		written := firstNumber(`(?i)(?:\.listen\(|\bport\s*[:=])\s*(\d{2,5})\b`, source)
		d.portFromSource(&u, readsPORT || bunServes, cmp.Or(fallback, written))
		if bunServes {
			u.Port = cmp.Or(u.Port, 3000)
		}
	}
	if u.AutoPort {
		u.Command = devserver.PassPort(d.Files, dir, command, u.Port)
	}
	return u
}

// nodeSource returns the files that a script names, or else the usual first ones.
func (d detector) nodeSource(dir, text string) string {
	var source strings.Builder
	words := devserver.LastCall(text)
	for _, word := range words[min(len(words), 1):] {
		source.WriteString(d.Files.Text(dir, cmp.Or(projectfile.First(dir, word+".js", word+".ts"), word)))
	}
	runsNode := len(words) > 0 && slices.Contains(strings.Fields("node nodemon nest tsx ts-node ts-node-dev bun"), words[0])
	if source.Len() == 0 && runsNode {
		for _, name := range []string{"main", "index", "server", "app"} {
			source.WriteString(d.Files.Text(dir, projectfile.First(dir, "src/"+name+".ts", "src/"+name+".js", name+".ts", name+".js")))
		}
	}
	return source.String()
}

// portFromSource settles the port of a program that nobody knows: it reads PORT, or it
// has a number of its own, or it may have none.
func (d detector) portFromSource(u *Unit, readsPORT bool, number int) {
	u.AutoPort = readsPORT
	u.Port = number
	u.MayListen = !readsPORT && number == 0
	if readsPORT {
		u.Port = cmp.Or(firstNumber(`(?m)^\s*(?:export )?PORT\s*=\s*['"]?(\d+)`, d.Files.Text(u.Cwd, ".env")), number)
		u.Why += ", which reads PORT"
	}
}

// firstNumber returns the port that a pattern's group first matches, or 0.
func firstNumber(pattern, text string) int {
	found := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if found == nil {
		return 0
	}
	port, _ := strconv.Atoi(found[1])
	if port > 65535 {
		return 0
	}
	return port
}
