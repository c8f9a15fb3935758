package command

import (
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
Start-Process | saps start | FilePath+ ArgumentList+ Args WorkingDirectory Verb WindowStyle RedirectStandardOutput RedirectStandardError RedirectStandardInput |
Get-Process | gps ps* | |
Stop-Process | spps kill* | Id+ Name ProcessName InputObject |
Set-Alias | sal | Name+ Value+ Scope Option |
New-Alias | nal | Name+ Value+ Scope Option |
Set-Variable | sv set | Name+ Value+ Scope Option |
New-Variable | nv | Name+ Value+ Scope Option |
Invoke-History | ihy r | |
Stop-Service | spsv | |
Remove-ItemProperty | rp | |`

// commonValued are the parameters with a value that every cmdlet has.
const commonValued = " ErrorAction ea ErrorVariable ev WarningAction wa InformationAction ProgressAction OutVariable ov PipelineVariable pv Credential"

type cmdlet struct {
	name             string
	valued, switches []string
}

var cmdlets = sync.OnceValue(func() map[string]*cmdlet {
	byName := map[string]*cmdlet{}
	for line := range strings.Lines(cmdletTable) {
		columns := strings.Split(strings.ToLower(line), "|")
		c := &cmdlet{strings.Fields(line)[0], strings.Fields(columns[2] + strings.ToLower(commonValued)), strings.Fields(columns[3] + " whatif")}
		for name := range strings.FieldsSeq(columns[0] + columns[1]) {
			if name, program := strings.CutSuffix(name, "*"); !program || runtime.GOOS == "windows" {
				byName[name] = c
			}
		}
	}
	return byName
})

// parameters are a cmdlet's arguments by their full names, in small letters.
type parameters map[string][]string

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
		if given == "lp" || given == "pspath" {
			given = "literalpath"
		}
		starts := func(name string) bool { return strings.HasPrefix(name, given) }
		valued, isSwitch := slices.IndexFunc(c.valued, starts), slices.IndexFunc(c.switches, starts)
		if (attached && value == "" || !attached && valued >= 0 && isSwitch < 0) && i+1 < len(args) {
			i++
			value = args[i].value
		}
		switch {
		case isSwitch >= 0 && (!attached || value == "$true" || c.switches[isSwitch] != "whatif" && value != "$false"):
			bound[c.switches[isSwitch]] = []string{}
		case isSwitch < 0 && valued >= 0:
			bound[strings.TrimSuffix(c.valued[valued], "+")] = strings.Split(value, item)
		}
	}
	for _, name := range c.valued {
		if name, positional := strings.CutSuffix(name, "+"); positional && len(loose) > 0 && !bound.has(name) && (name != "path" || !bound.has("literalpath")) {
			bound[name], loose = strings.Split(loose[0], item), loose[1:]
		}
	}
	bound[""] = loose
	return bound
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
		paths = append(paths, globbing(slashed(path)))
	}
	for _, path := range b["literalpath"] {
		paths = append(paths, slashed(path))
	}
	if paths == nil && input != "" {
		return strings.FieldsFunc(slashed(input), func(r rune) bool { return r == '\n' || r == rune(item[0]) })
	}
	return paths
}

// narrowed applies -Filter and -Include to what is in or below these paths.
func (b parameters) narrowed(paths []string, below string) (found []string) {
	names := slices.Concat(b["filter"], b["include"])
	if len(names) == 0 {
		names = []string{"*"}
	}
	for _, path := range paths[:min(len(paths), maxRounds)] {
		// With -Recurse, a wildcard in the last name is looked for at every depth.
		own, cut := names, strings.LastIndexByte(path, '/')+1
		if last := path[cut:]; hasAny(last, star, class) {
			if path = path[:cut] + "."; !b.has("filter") && !b.has("include") {
				own = []string{last}
			}
		}
		for _, name := range own[:min(len(own), maxRounds)] {
			found = append(found, path+below+"/"+globbing(name))
		}
	}
	if len(paths) > maxRounds || len(names) > maxRounds {
		found = append(found, unknown)
	}
	return found
}
