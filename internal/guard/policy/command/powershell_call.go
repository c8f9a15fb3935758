package command

import (
	"cmp"
	"encoding/base64"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// invoke follows a command as PowerShell looks it up: alias, function, cmdlet, program.
func (p *powerShell) invoke(words []token) string {
	if len(words) == 0 || !p.enter() {
		return ""
	}
	defer p.leave()
	name := strings.ToLower(words[0].value)
	if module, own, ok := strings.Cut(name, `\`); ok && strings.HasPrefix(module, "microsoft.") {
		name = own
	}
	text, alias, defined := p.definition(name)
	flat, c := flatten(words), cmdlets()[name]
	switch {
	case slices.Contains(p.expanding, name):
	case defined && alias && (c == nil || !strings.EqualFold(text, c.name)):
		p.expanding = append(p.expanding, name)
		defer func() { p.expanding = p.expanding[:len(p.expanding)-1] }()
		return p.invoke(append([]token{{value: text}}, words[1:]...))
	case p.functions[name] != nil && c == nil:
		p.guess(func() { p.native(flat) })
		return unknown
	case defined && !alias:
		p.guess(func() { p.briefly(func() { p.within(name, nil, func() { p.source(text, p.Shell) }) }) })
	}
	if c == nil {
		// A dry run is spelled as the rules expect it.
		if i := slices.IndexFunc(flat, func(word string) bool { return strings.EqualFold(word, "-WhatIf") }); i > 0 {
			flat[i] = "-WhatIf"
		}
		return p.native(flat)
	}
	// A list may name the cmdlet or its alias.
	if !strings.EqualFold(name, c.name) && name != "kill" {
		p.guess(func() { p.note(slices.Clone(flat)) })
	}
	flat[0] = c.name
	bound := c.bind(words[1:])
	if bound.has("whatif") {
		p.note(append(flat, "-WhatIf"))
		return ""
	}
	p.note(flat)
	return p.cmdlet(c.name, bound)
}

// flatten spells arguments as a program gets them.
func flatten(words []token) (flat []string) {
	for _, word := range words {
		for value := range strings.SplitSeq(word.value, item) {
			if word.bare && len(flat) > 0 {
				value = globbing(value)
			}
			flat = append(flat, value)
		}
	}
	return flat
}

// cmdlet follows what a well-known cmdlet does, and returns its output.
func (p *powerShell) cmdlet(name string, b parameters) string {
	paths := b.paths(p.input)
	for i := range paths {
		paths[i] = p.expandHome(paths[i])
	}
	each := func(access Access, paths []string) {
		for _, path := range paths {
			p.touchItem(name, access, path)
		}
	}
	place := func(parameter string) string { return p.expandHome(slashed(b.text(parameter))) }
	switch name {
	case "Remove-Item":
		// A shell's `rm -rf a b` is an error here, but is judged as it was meant.
		switch paths = append(paths, b[""]...); {
		case b.has("recurse") && (b.has("include") || b.has("filter")):
			each(RemoveTree, b.narrowed(paths, "/"+deep))
		case b.has("include") || b.has("filter"):
			each(Remove, b.narrowed(paths, ""))
		case b.has("recurse"):
			each(RemoveTree, paths)
		default:
			// For a folder PowerShell asks, and takes Enter for yes.
			for _, path := range paths {
				if info, err := os.Lstat(p.absolute(path)[0]); err == nil && info.IsDir() {
					p.touchItem(name, RemoveTree, path)
				} else {
					p.touchItem(name, Remove, path)
				}
			}
		}
	case "Get-ChildItem":
		if len(paths) == 0 {
			paths = []string{"."}
		}
		if b.has("recurse") || b.has("depth") {
			return strings.Join(b.narrowed(paths, "/"+deep), item)
		}
		return strings.Join(b.narrowed(paths, ""), item)
	case "Get-Item", "Resolve-Path", "Convert-Path":
		return strings.Join(paths, item)
	case "Join-Path":
		return strings.Join(slices.Concat([]string{cmp.Or(b.text("path"), derived(p.input))}, b["childpath"], b[""]), "/")
	case "Get-Location":
		return p.lookup("PWD")
	case "Get-Content", "Import-Csv":
		if each(Read, paths); len(paths) == 1 {
			return p.content(paths[0])
		}
	case "Select-String":
		each(Read, b.paths(""))
	case "Set-Content", "Add-Content", "Out-File", "Tee-Object", "Export-Csv", "Export-Clixml":
		text := strings.Join(slices.Concat(b["value"], b["inputobject"]), "\n")
		if !b.has("value") && !b.has("inputobject") {
			text, paths = p.input, b.paths("")
		}
		for _, path := range paths {
			p.write(name, path, text, name == "Add-Content" || b.has("append"))
		}
		return p.input
	case "Clear-Content":
		each(Blank, paths)
	case "New-Item":
		p.newItem(b, paths)
	case "Copy-Item", "Move-Item":
		paths = slices.DeleteFunc(paths, isProvider)
		p.files(map[string]string{"Copy-Item": "cp", "Move-Item": "mv"}[name], slices.Concat([]string{"--"}, paths, []string{cmp.Or(place("destination"), ".")}))
	case "Rename-Item":
		for _, path := range paths {
			p.touchItem(name, Move, path)
			p.touchItem(name, Write, path[:strings.LastIndexByte(path, '/')+1]+place("newname"))
		}
	case "Compress-Archive":
		each(Read, paths)
		p.touchItem(name, Emit, place("destinationpath"))
	case "Expand-Archive":
		for _, path := range paths {
			p.unpack(name, path, place("destinationpath"), Archive{Keep: !b.has("force")})
		}
	case "Set-Location", "Push-Location", "Pop-Location":
		switch {
		case len(paths) == 1 && paths[0] != "-" && paths[0] != "+" && !isProvider(paths[0]):
			p.changeDir(paths[0])
		case len(paths) == 0 && name == "Set-Location":
			p.dirs = union(p.dirs, []string{p.home()}) // Windows PowerShell stays where it is
		case len(paths) > 0 || name == "Pop-Location":
			p.dirs = []string{unknown}
		}
		return ""
	case "Write-Output":
		return cmp.Or(strings.Join(slices.Concat(b["inputobject"], b[""]), item), p.input)
	case "Where-Object", "Sort-Object", "Select-Object":
		return p.input // no more than the same
	case "ForEach-Object":
		if member := strings.ToLower(b.text("process", "membername")); member == "delete" || member == "kill" {
			return p.method("", member, p.input, []string{""})
		}
	case "Invoke-Expression":
		return p.source(strings.ReplaceAll(cmp.Or(b.text("command"), p.input), item, "\n"), p.Shell)
	case "Invoke-WebRequest", "Invoke-RestMethod":
		p.touchItem(name, Read, place("infile"))
		p.write(name, place("outfile"), fetched, false)
		return fetched
	case "Start-Process":
		p.touchItem(name, Write, place("redirectstandardoutput"))
		p.touchItem(name, Write, place("redirectstandarderror"))
		p.isolated(func() {
			if b.has("workingdirectory") {
				p.changeDir(place("workingdirectory"))
			}
			p.native(append([]string{b.text("filepath")}, cmdWords(b.text("argumentlist", "args"))...))
		})
	case "Get-Process":
		return foreign
	case "Stop-Process":
		if b.has("name") || b.has("processname") {
			p.kills([]string{foreign})
		} else {
			p.kills(slices.Concat(b["id"], b["inputobject"], strings.Split(p.input, item)))
		}
	case "Set-Alias", "New-Alias":
		put(&p.aliases, strings.ToLower(b.text("name")), b.text("value"))
	case "Set-Variable", "New-Variable":
		p.set("$"+strings.ToLower(b.text("name")), cmp.Or(strings.Join(b["value"], item), unknown))
	case "Invoke-History":
		p.doubt(Unseen, "a command from the history")
	}
	return derived(p.input)
}

func (p *powerShell) newItem(b parameters, paths []string) {
	kind := strings.ToLower(b.text("itemtype", "type"))
	if len(paths) == 0 {
		paths = []string{"."}
	}
	for _, path := range paths {
		if b.has("name") {
			path += "/" + slashed(b.text("name"))
		}
		switch {
		case isProvider(path):
		case strings.HasPrefix(kind, "d"):
			p.files("mkdir", []string{"--", path})
		case strings.HasPrefix(kind, "h"):
			p.files("ln", []string{"--", p.expandHome(slashed(b.text("value", "target"))), path})
		default:
			p.write("New-Item", path, b.text("value", "target")+p.input, !b.has("force"))
		}
	}
}

// startPowerShell follows the arguments of pwsh or powershell.
func (a *analyser) startPowerShell(name string, args []string) string {
	for ; len(args) > 0 && (strings.HasPrefix(args[0], "-") && args[0] != "-" || len(args[0]) > 1 && args[0][0] == '/' && !strings.ContainsAny(args[0][1:], "/.")); args = args[1:] {
		given := strings.ToLower(strings.TrimLeft(args[0], "-/"))
		is := func(option string, least int) bool { return len(given) >= least && strings.HasPrefix(option, given) }
		switch {
		case len(args) == 1:
		case is("command", 1), is("commandwithargs", 8), given == "cwa":
			return a.source(strings.ReplaceAll(cmp.Or(strings.TrimPrefix(unglobbed(args[1:]), "-"), a.input), item, "\n"), name)
		case is("file", 1) && args[1] != "-":
			a.script(slashed(args[1]), name, args[2:])
			return unknown
		case is("encodedcommand", 1), given == "ec":
			data, err := base64.StdEncoding.DecodeString(args[1])
			if data, _ = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder().Bytes(data); err != nil {
				data = []byte(fetched)
			}
			return a.source(string(data), name)
		case is("workingdirectory", 2), given == "wd":
			a.changeDir(slashed(args[1]))
			args = args[1:]
		case is("executionpolicy", 2), is("windowstyle", 1), is("inputformat", 3), is("outputformat", 1), is("configurationname", 6), is("settingsfile", 8), is("version", 1), listed("ep if of", given):
			args = args[1:]
		}
	}
	switch input := a.input; {
	case len(args) > 0 && args[0] != "-" && name == "pwsh":
		a.script(slashed(args[0]), name, args[1:])
	case len(args) > 0 && args[0] != "-":
		return a.source(unglobbed(args), name)
	case input != "":
		a.input = ""
		return a.source(strings.ReplaceAll(input, item, "\n"), name)
	}
	return unknown
}
