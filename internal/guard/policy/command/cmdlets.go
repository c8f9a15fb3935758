package command

import (
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// cmdletTable has a cmdlet a line: its name, its aliases, its parameters that
// take a value, and its switches. An alias with * is a program of its own
// except on Windows. Parameters with + are filled by position, in order.
const cmdletTable = `Remove-Item | ri del erase rd rm* rmdir* | Path+ LiteralPath Filter Include Exclude | Recurse
Get-ChildItem | gci dir ls* | Path+ Filter+ LiteralPath Include Exclude Depth Attributes | Recurse File Directory
Get-Item | gi | Path+ LiteralPath Filter Include Exclude |
Resolve-Path | rvpa | Path+ LiteralPath |
Convert-Path | cvpa | Path+ LiteralPath |
Join-Path | | Path+ ChildPath+ |
Get-Content | gc type cat* | Path+ LiteralPath TotalCount Tail Head First Last Encoding Delimiter |
Import-Csv | ipcsv | Path+ Delimiter+ LiteralPath Header Encoding |
Select-String | sls | Pattern+ Path+ LiteralPath Context Include Exclude Encoding |
Set-Content | | Path+ Value+ LiteralPath Encoding |
Add-Content | ac* | Path+ Value+ LiteralPath Encoding |
Clear-Content | clc | Path+ LiteralPath |
Out-File | | FilePath+ Encoding+ Path LiteralPath InputObject Width | Append
Tee-Object | tee* | FilePath+ Path LiteralPath Variable InputObject Encoding | Append
Export-Csv | epcsv | Path+ Delimiter+ LiteralPath InputObject Encoding | Append
Export-Clixml | | Path+ LiteralPath InputObject Depth Encoding |
New-Item | ni md mkdir* | Path+ Name ItemType Type Value Target | Force
Copy-Item | cpi copy cp* | Path+ Destination+ LiteralPath Filter Include Exclude |
Move-Item | mi move mv* | Path+ Destination+ LiteralPath Filter Include Exclude |
Rename-Item | rni ren | Path+ NewName+ LiteralPath |
Compress-Archive | | Path+ DestinationPath+ LiteralPath CompressionLevel |
Expand-Archive | | Path+ DestinationPath+ LiteralPath | Force
Set-Location | sl cd chdir | Path+ LiteralPath |
Push-Location | pushd | Path+ LiteralPath StackName |
Pop-Location | popd | StackName |
Get-Location | gl pwd | |
Write-Output | echo write | InputObject+ |
Where-Object | where ? | |
Sort-Object | sort* | |
Select-Object | select | |
ForEach-Object | foreach % | Process+ MemberName |
Invoke-Expression | iex | Command+ |
Invoke-WebRequest | iwr | Uri+ OutFile InFile Method Headers Body ContentType |
Invoke-RestMethod | irm | Uri+ OutFile InFile Method Headers Body ContentType |
Start-Process | saps start | FilePath+ ArgumentList+ Args WorkingDirectory Verb WindowStyle ` +
	`RedirectStandardOutput RedirectStandardError RedirectStandardInput |
Get-Process | gps ps* | |
Stop-Process | spps kill* | Id+ Name ProcessName InputObject |
Set-Alias | sal | Name+ Value+ Scope Option |
New-Alias | nal | Name+ Value+ Scope Option |
Set-Variable | sv set | Name+ Value+ Scope Option |
New-Variable | nv | Name+ Value+ Scope Option |
Invoke-History | ihy r | |
Stop-Service | spsv | |
Remove-ItemProperty | rp | |`

// commonValueParameters are the parameters with a value that every cmdlet has.
const commonValueParameters = " ErrorAction ea ErrorVariable ev WarningAction wa InformationAction ProgressAction" +
	" OutVariable ov PipelineVariable pv Credential"

type cmdlet struct {
	name                      string
	valueParameters, switches []string
}

var cmdlets = sync.OnceValue(func() map[string]*cmdlet {
	byName := map[string]*cmdlet{}
	for line := range strings.Lines(cmdletTable) {
		columns := strings.Split(strings.ToLower(line), "|")
		c := &cmdlet{
			name:            strings.Fields(line)[0],
			valueParameters: strings.Fields(columns[2] + strings.ToLower(commonValueParameters)),
			switches:        strings.Fields(columns[3] + " whatif"),
		}
		for name := range strings.FieldsSeq(columns[0] + columns[1]) {
			name, onlyOnWindows := strings.CutSuffix(name, "*")
			if !onlyOnWindows || runtime.GOOS == "windows" {
				byName[name] = c
			}
		}
	}
	return byName
})

// parameters are a cmdlet's arguments by their full names, in small letters.
type parameters map[string][]string

// unnamed is the key of the arguments that no parameter took.
const unnamed = ""

// bind reads arguments as PowerShell does: any start of a name will do, and
// what has no name fills the positions that are still free.
func (c *cmdlet) bind(args []token) parameters {
	bound := parameters{}
	var loose []string
	for i := 0; i < len(args); i++ {
		given, value, attached := strings.Cut(args[i].value, ":")
		given, named := strings.CutPrefix(strings.ToLower(given), "-")
		if !named || !args[i].bare || given == "" {
			loose = append(loose, args[i].value)
			continue
		}
		name, isSwitch := c.parameter(given)
		valueFollows := name != "" && !isSwitch
		if attached {
			valueFollows = value == "" // -Name: VALUE
		}
		if valueFollows && i+1 < len(args) {
			i++
			value = args[i].value
		}
		switch {
		case isSwitch && (!attached || turnsOn(name, value)):
			bound[name] = []string{}
		case !isSwitch && name != "":
			bound[name] = strings.Split(value, arraySeparator)
		}
	}
	bound[unnamed] = c.bindPositions(bound, loose)
	return bound
}

// parameter returns the full name that starts with given, or "".
func (c *cmdlet) parameter(given string) (name string, isSwitch bool) {
	if given == "lp" || given == "pspath" {
		given = "literalpath"
	}
	starts := func(name string) bool { return strings.HasPrefix(name, given) }
	if i := slices.IndexFunc(c.switches, starts); i >= 0 {
		return c.switches[i], true
	}
	if i := slices.IndexFunc(c.valueParameters, starts); i >= 0 {
		return strings.TrimSuffix(c.valueParameters[i], "+"), false
	}
	return "", false
}

// turnsOn reads -Switch:VALUE. An unknown value is taken in the more harmful way.
func turnsOn(name, value string) bool {
	if name == "whatif" {
		return value == "$true"
	}
	return value != "$false"
}

// bindPositions returns the arguments that are left over.
func (c *cmdlet) bindPositions(bound parameters, loose []string) []string {
	for _, name := range c.valueParameters {
		name, positional := strings.CutSuffix(name, "+")
		taken := bound.has(name) || (name == "path" && bound.has("literalpath"))
		if positional && !taken && len(loose) > 0 {
			bound[name] = strings.Split(loose[0], arraySeparator)
			loose = loose[1:]
		}
	}
	return loose
}

func (b parameters) has(name string) bool { return b[name] != nil }

// text returns the values of these parameters, as one line.
func (b parameters) text(names ...string) string {
	var values []string
	for _, name := range names {
		values = append(values, b[name]...)
	}
	return strings.Join(values, " ")
}

// paths returns what -Path and its kin name, or else the pipeline's input.
func (b parameters) paths(input string) (paths []string) {
	for _, path := range slices.Concat(b["path"], b["filepath"]) {
		paths = append(paths, activateGlobs(toSlash(path)))
	}
	for _, path := range b["literalpath"] {
		paths = append(paths, toSlash(path))
	}
	if paths == nil && input != "" {
		return strings.FieldsFunc(toSlash(input), func(r rune) bool { return r == '\n' || r == rune(arraySeparator[0]) })
	}
	return paths
}

// filtered applies -Filter and -Include to what is in these paths, or at any depth below them.
func (b parameters) filtered(paths []string, recurses bool) (globs []string) {
	names := slices.Concat(b["filter"], b["include"])
	if len(names) == 0 {
		names = []string{"*"}
	}
	for _, folder := range paths[:min(len(paths), maxLoopItems)] {
		wanted := names
		// A wildcard in the last name acts as a filter: with -Recurse, at every depth.
		if dir, last := path.Split(folder); hasPlaceholder(last, globStar, globBracket) {
			folder = dir + "."
			if !b.has("filter") && !b.has("include") {
				wanted = []string{last}
			}
		}
		if recurses {
			folder += "/" + anyDepth
		}
		for _, name := range wanted[:min(len(wanted), maxLoopItems)] {
			globs = append(globs, folder+"/"+activateGlobs(name))
		}
	}
	if len(paths) > maxLoopItems || len(names) > maxLoopItems {
		globs = append(globs, unknown)
	}
	return globs
}
