package shell

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	"unicode"
	"unique"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const (
	maxDump    = 16 << 20
	settleTime = 20 * time.Millisecond

	// maxExpansions bounds the search through functions that call functions.
	maxExpansions = 64
)

// Definition is the text of an alias, or the body of a function.
type Definition struct {
	Text  string
	Alias bool
}

// definitions caches the shell's last dump, whose size and time are in lastRead.
type definitions struct {
	lastRead os.FileInfo

	// dump is held once for all the sessions that have the same rc files.
	dump   unique.Handle[string]
	dumped map[string]Definition

	// declared holds what commands were seen to define, for sh, which cannot list
	// its functions and has no hook after a typed command.
	declared map[string]Definition
}

// Define returns what a name stood for when the last command ended.
func (in *Integration) Define(name string) (Definition, bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.refresh()
	return in.known.find(name)
}

func (d *definitions) find(name string) (Definition, bool) {
	if found, ok := d.dumped[name]; ok {
		return found, true
	}
	found, ok := d.declared[name]
	return found, ok
}

func (in *Integration) refresh() {
	path := filepath.Join(in.dir, "definitions")
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return
	}
	if last := in.known.lastRead; last != nil && last.Size() == info.Size() && last.ModTime().Equal(info.ModTime()) {
		return
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	defer file.Close()
	// A second dump within one tick of the file system's clock would look the same.
	in.known.lastRead = nil
	if time.Since(info.ModTime()) > settleTime {
		in.known.lastRead = info
	}
	text, _ := io.ReadAll(io.LimitReader(file, maxDump))
	if dump := unique.Make(string(text)); dump != in.known.dump {
		in.known.dump = dump
		in.known.dumped = in.dialect.parse(dump.Value())
	}
}

// mayDefine reports whether a command may change the shell's aliases, functions,
// exported variables, options or redirections. It errs towards yes.
func (in *Integration) mayDefine(command string) bool {
	in.refresh()
	in.declare(command)
	texts := []string{command}
	seen := map[string]bool{}
	for i := 0; i < len(texts); i++ {
		if i == maxExpansions || strings.Contains(texts[i], "()") || strings.Contains(texts[i], "( )") {
			return true
		}
		for word := range strings.FieldsFuncSeq(texts[i], separatesWords) {
			switch word {
			case ".", "source", "eval", "alias", "unalias", "aliases", "BASH_ALIASES",
				"function", "functions", "unfunction", "autoload", "unset", "trap",
				"export", "declare", "typeset", "set", "setopt", "shopt", "readonly", "exec":
				return true
			}
			if found, ok := in.known.find(word); ok && !seen[word] {
				seen[word] = true
				texts = append(texts, found.Text)
			}
		}
	}
	return false
}

func separatesWords(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune(";&|()[]{}<>=`'\"\\", r)
}

// Typed tells of lines that reach the shell as keys.
func (in *Integration) Typed(lines string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.declare(lines)
}

func (in *Integration) declare(command string) {
	if in.dialect.hooks != "hooks.sh" || (!strings.Contains(command, "(") && !strings.Contains(command, "alias")) {
		return
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return
	}
	in.revision++
	d := &in.known
	if d.declared == nil {
		d.declared = map[string]Definition{}
	}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.FuncDecl:
			if node.Name != nil && node.Body != nil {
				d.declared[node.Name.Value] = Definition{Text: strings.Clone(command[node.Body.Pos().Offset():node.Body.End().Offset()])}
			}
		case *syntax.CallExpr:
			if len(node.Args) > 1 && node.Args[0].Lit() == "alias" {
				for _, word := range node.Args[1:] {
					delete(d.dumped, addAlias(d.declared, word))
				}
			}
		}
	}
}

// addAlias reads NAME=TEXT, and returns the name.
func addAlias(to map[string]Definition, word *syntax.Word) string {
	entry, _ := expand.Fields(nil, word)
	name, text, ok := strings.Cut(strings.Join(entry, " "), "=")
	if !ok {
		return ""
	}
	to[name] = Definition{Text: text, Alias: true}
	return name
}

// parsePairs reads "KIND NAME", NUL, the text, NUL, over and over.
func parsePairs(dump string) map[string]Definition {
	found := map[string]Definition{}
	for fields := strings.Split(dump, "\x00"); len(fields) >= 2; fields = fields[2:] {
		if kind, name, _ := strings.Cut(fields[0], " "); name != "" && !found[name].Alias {
			found[name] = Definition{Text: fields[1], Alias: kind == "alias"}
		}
	}
	return found
}

// parseListing reads the output of alias, and after it that of declare -f.
func parseListing(dump string) map[string]Definition {
	found := map[string]Definition{}
	// The aliases come first, and their quotes may hold what looks like a function.
	end := 0
	for quoted, escaped := byte(0), false; end < len(dump); end++ {
		switch b := dump[end]; {
		case escaped, quoted == 0 && b == '\\':
			escaped = !escaped
		case quoted == b:
			quoted = 0
		case quoted == 0 && (b == '\'' || b == '"'):
			quoted = b
		}
		if quoted == 0 && strings.HasPrefix(dump[end:], " () \n") {
			break
		}
	}
	parts := strings.Split(dump[end:], " () \n")
	parts[0] = dump[:end] + parts[0]
	names := make([]string, len(parts))
	for i := range len(parts) - 1 {
		end := max(strings.LastIndexByte(parts[i], '\n'), 0)
		parts[i], names[i+1] = parts[i][:end], strings.TrimSpace(parts[i][end:])
	}
	// A function within a function is printed after the keyword, and stays part of it.
	for i := len(parts) - 1; i > 0; i-- {
		if strings.Contains(names[i], " ") {
			parts[i-1] += "\n" + names[i] + " () \n" + parts[i]
		} else {
			found[names[i]] = Definition{Text: strings.TrimSpace(parts[i])}
		}
	}
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(parts[0])) {
		if err != nil {
			break
		}
		addAlias(found, word)
	}
	return found
}
