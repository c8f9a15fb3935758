package command

import (
	"cmp"
	"encoding/base64"
	"os"
	"path"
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
	flat := flatten(words)
	c := cmdlets()[name]
	switch {
	case slices.Contains(p.expanding, name):
	case defined && alias && (c == nil || !strings.EqualFold(text, c.name)):
		p.expanding = append(p.expanding, name)
		defer func() { p.expanding = p.expanding[:len(p.expanding)-1] }()
		return p.invoke(append([]token{{value: text}}, words[1:]...))
	case p.functions[name] != nil && c == nil:
		p.speculate(func() { p.nativeProgram(flat) })
		return unknown
	case defined && !alias:
		p.callSessionFunction(name, text, nil)
	}
	if c == nil {
		// A dry run is spelled as the rules expect it.
		if i := slices.IndexFunc(flat, func(word string) bool { return strings.EqualFold(word, "-WhatIf") }); i > 0 {
			flat[i] = "-WhatIf"
		}
		return p.nativeProgram(flat)
	}
	// A configured list may name the cmdlet or its alias, so both are runs.
	if !strings.EqualFold(name, c.name) && name != "kill" {
		p.speculate(func() { p.addRun(slices.Clone(flat)) })
	}
	flat[0] = c.name
	bound := c.bind(words[1:])
	if bound.has("whatif") {
		p.addRun(append(flat, "-WhatIf"))
		return ""
	}
	p.addRun(flat)
	return p.cmdlet(c.name, bound)
}

// flatten spells arguments as a program gets them.
func flatten(words []token) (flat []string) {
	for _, word := range words {
		for value := range strings.SplitSeq(word.value, arraySeparator) {
			if word.bare && len(flat) > 0 {
				value = activateGlobs(value)
			}
			flat = append(flat, value)
		}
	}
	return flat
}

// cmdlet follows what a well-known cmdlet does, and returns its output.
func (p *powerShell) cmdlet(name string, args parameters) string {
	paths := args.paths(p.input)
	for i := range paths {
		paths[i] = p.expandHome(paths[i])
	}
	if output, ok := p.readingCmdlet(name, args, paths); ok {
		return output
	}
	switch name {
	case "Set-Content", "Add-Content", "Out-File", "Tee-Object", "Export-Csv", "Export-Clixml":
		p.setContent(name, args, paths)
		return p.input
	case "Set-Location", "Push-Location", "Pop-Location":
		p.setLocation(name, paths)
		return ""
	case "ForEach-Object":
		member := strings.ToLower(args.text("process", "membername"))
		if member == "delete" || member == "kill" {
			return p.method("", member, p.input, []string{""})
		}
	case "Invoke-Expression":
		return p.source(strings.ReplaceAll(cmp.Or(args.text("command"), p.input), arraySeparator, "\n"), p.Shell)
	case "Invoke-WebRequest", "Invoke-RestMethod":
		p.touchItem(name, Read, p.pathOf(args, "infile"))
		p.writeItem(name, p.pathOf(args, "outfile"), downloaded, false)
		return downloaded
	case "Start-Process":
		p.startProcess(args)
	case "Stop-Process":
		p.stopProcess(args)
	case "Set-Alias", "New-Alias":
		put(&p.aliases, strings.ToLower(args.text("name")), args.text("value"))
	case "Set-Variable", "New-Variable":
		p.set("$"+strings.ToLower(args.text("name")), cmp.Or(strings.Join(args["value"], arraySeparator), unknown))
	case "Invoke-History":
		p.addDoubt(Unseen, "a command from the history")
	default:
		p.fileCmdlet(name, args, paths)
	}
	return unknownFrom(p.input)
}

// readingCmdlet follows the cmdlets that change nothing, and whose output is known.
func (p *powerShell) readingCmdlet(name string, args parameters, paths []string) (output string, ok bool) {
	switch name {
	case "Get-ChildItem":
		if len(paths) == 0 {
			paths = []string{"."}
		}
		recurses := args.has("recurse") || args.has("depth")
		output = strings.Join(args.filtered(paths, recurses), arraySeparator)
	case "Get-Item", "Resolve-Path", "Convert-Path":
		output = strings.Join(paths, arraySeparator)
	case "Join-Path":
		first := cmp.Or(args.text("path"), unknownFrom(p.input))
		output = strings.Join(slices.Concat([]string{first}, args["childpath"], args[unnamed]), "/")
	case "Get-Location":
		output = p.lookup("PWD")
	case "Get-Content", "Import-Csv":
		p.touchItems(name, Read, paths)
		output = unknownFrom(p.input)
		if len(paths) == 1 {
			output = p.writtenText(paths[0])
		}
	case "Write-Output":
		output = cmp.Or(strings.Join(slices.Concat(args["inputobject"], args[unnamed]), arraySeparator), p.input)
	case "Where-Object", "Sort-Object", "Select-Object":
		output = p.input // at most
	case "Get-Process":
		output = searchedPIDs
	default:
		return "", false
	}
	return output, true
}

// fileCmdlet follows the cmdlets that matter only for the files that they touch.
func (p *powerShell) fileCmdlet(name string, args parameters, paths []string) {
	switch name {
	case "Remove-Item":
		p.removeItem(args, paths)
	case "Select-String":
		p.touchItems(name, Read, args.paths(""))
	case "Clear-Content":
		p.touchItems(name, Blank, paths)
	case "New-Item":
		p.newItem(args, paths)
	case "Copy-Item":
		p.transferItems("cp", args, paths)
	case "Move-Item":
		p.transferItems("mv", args, paths)
	case "Rename-Item":
		for _, old := range paths {
			dir, _ := path.Split(old)
			p.touchItem(name, Move, old)
			p.touchItem(name, Write, dir+p.pathOf(args, "newname"))
		}
	case "Compress-Archive":
		p.touchItems(name, Read, paths)
		p.touchItem(name, Emit, p.pathOf(args, "destinationpath"))
	case "Expand-Archive":
		for _, file := range paths {
			p.unpack(name, file, p.pathOf(args, "destinationpath"), Archive{Keep: !args.has("force")})
		}
	}
}

// pathOf returns the path that a parameter gives, or "".
func (p *powerShell) pathOf(args parameters, name string) string {
	return p.expandHome(toSlash(args.text(name)))
}

func (p *powerShell) removeItem(args parameters, paths []string) {
	const name = "Remove-Item"
	// A Unix shell's `rm -rf a b` is an error here, but is judged as it was meant.
	paths = append(paths, args[unnamed]...)
	hasFilter := args.has("include") || args.has("filter")
	switch {
	case args.has("recurse") && hasFilter:
		p.touchItems(name, RemoveTree, args.filtered(paths, true))
	case hasFilter:
		p.touchItems(name, Remove, args.filtered(paths, false))
	case args.has("recurse"):
		p.touchItems(name, RemoveTree, paths)
	default:
		// For a folder PowerShell asks, and takes Enter for yes.
		for _, target := range paths {
			access := Remove
			if info, err := os.Lstat(p.absolute(target)[0]); err == nil && info.IsDir() {
				access = RemoveTree
			}
			p.touchItem(name, access, target)
		}
	}
}

func (p *powerShell) transferItems(program string, args parameters, paths []string) {
	sources := slices.DeleteFunc(paths, isProvider)
	destination := cmp.Or(p.pathOf(args, "destination"), ".")
	p.transfer(program, slices.Concat([]string{"--"}, sources, []string{destination}))
}

func (p *powerShell) setContent(name string, args parameters, paths []string) {
	text := strings.Join(slices.Concat(args["value"], args["inputobject"]), "\n")
	if !args.has("value") && !args.has("inputobject") {
		// The input is the text, and so names no paths.
		text = p.input
		paths = args.paths("")
	}
	for _, file := range paths {
		p.writeItem(name, file, text, name == "Add-Content" || args.has("append"))
	}
}

func (p *powerShell) setLocation(name string, paths []string) {
	switch {
	case len(paths) == 1 && paths[0] != "-" && paths[0] != "+" && !isProvider(paths[0]):
		p.changeDir(paths[0])
	case len(paths) == 0 && name == "Set-Location":
		p.dirs = union(p.dirs, []string{p.home()}) // pwsh goes home, and Windows PowerShell stays
	case len(paths) > 0 || name == "Pop-Location":
		p.dirs = []string{unknown}
	}
}

func (p *powerShell) startProcess(args parameters) {
	p.touchItem("Start-Process", Write, p.pathOf(args, "redirectstandardoutput"))
	p.touchItem("Start-Process", Write, p.pathOf(args, "redirectstandarderror"))
	p.inSubshell(func() {
		if args.has("workingdirectory") {
			p.changeDir(p.pathOf(args, "workingdirectory"))
		}
		p.nativeProgram(append([]string{args.text("filepath")}, cmdWords(args.text("argumentlist", "args"))...))
	})
}

func (p *powerShell) stopProcess(args parameters) {
	if args.has("name") || args.has("processname") {
		p.addKill([]string{searchedPIDs})
		return
	}
	p.addKill(slices.Concat(args["id"], args["inputobject"], strings.Split(p.input, arraySeparator)))
}

func (p *powerShell) newItem(b parameters, paths []string) {
	kind := strings.ToLower(b.text("itemtype", "type"))
	if len(paths) == 0 {
		paths = []string{"."}
	}
	for _, path := range paths {
		if b.has("name") {
			path += "/" + toSlash(b.text("name"))
		}
		switch {
		case isProvider(path):
		case strings.HasPrefix(kind, "d"):
			p.files("mkdir", []string{"--", path})
		case strings.HasPrefix(kind, "h"):
			p.files("ln", []string{"--", p.expandHome(toSlash(b.text("value", "target"))), path})
		default:
			p.writeItem("New-Item", path, b.text("value", "target")+p.input, !b.has("force"))
		}
	}
}

// startPowerShell follows the arguments of pwsh or powershell.
func (a *analyser) startPowerShell(name string, args []string) string {
	for ; len(args) > 0 && isPowerShellOption(args[0]); args = args[1:] {
		if len(args) == 1 {
			continue // it has no value
		}
		switch powerShellOption(args[0]) {
		case "command":
			text := cmp.Or(strings.TrimPrefix(joinAsSource(args[1:]), "-"), a.input)
			return a.source(strings.ReplaceAll(text, arraySeparator, "\n"), name)
		case "file":
			if args[1] != "-" {
				a.script(toSlash(args[1]), name, args[2:])
				return unknown
			}
		case "encodedcommand":
			return a.source(decodeCommand(args[1]), name)
		case "workingdirectory":
			a.changeDir(toSlash(args[1]))
			args = args[1:]
		case "": // a switch
		default:
			args = args[1:]
		}
	}
	// Without an option, pwsh takes a file and powershell a command.
	hasOperand := len(args) > 0 && args[0] != "-"
	switch {
	case hasOperand && name == "pwsh":
		a.script(toSlash(args[0]), name, args[1:])
	case hasOperand:
		return a.source(joinAsSource(args), name)
	case a.input != "":
		text := a.input
		a.input = ""
		return a.source(strings.ReplaceAll(text, arraySeparator, "\n"), name)
	}
	return unknown
}

// isPowerShellOption knows -name, and /name where that does not look like a path.
func isPowerShellOption(word string) bool {
	return len(word) > 1 && (word[0] == '-' || (word[0] == '/' && !strings.ContainsAny(word[1:], "/.")))
}

// powerShellOption returns the full name of an option that takes a value, or "".
func powerShellOption(word string) string {
	given := strings.ToLower(strings.TrimLeft(word, "-/"))
	for _, option := range []struct{ name, shortest, alias string }{
		{"command", "c", "cwa"},
		{"commandwithargs", "commandw", ""},
		{"file", "f", ""},
		{"encodedcommand", "e", "ec"},
		{"workingdirectory", "wo", "wd"},
		{"executionpolicy", "ex", "ep"},
		{"windowstyle", "w", ""},
		{"inputformat", "inp", "if"},
		{"outputformat", "o", "of"},
		{"configurationname", "config", ""},
		{"settingsfile", "settings", ""},
		{"version", "v", ""},
	} {
		isShortened := strings.HasPrefix(given, option.shortest) && strings.HasPrefix(option.name, given)
		if isShortened || inList(option.alias, given) {
			return strings.TrimSuffix(option.name, "withargs")
		}
	}
	return ""
}

// decodeCommand reads the value of -EncodedCommand, which is UTF-16 in base64.
func decodeCommand(encoded string) string {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return downloaded
	}
	text, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder().Bytes(data)
	return string(text)
}
