package command

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/deskrig/deskrig/internal/base/realpath"
)

// Archive is what a Touch unpacks into its folder.
type Archive struct {
	// Path is real, or "" for an archive that is piped in or yet to be made.
	Path string

	// Members, if any, are the only names or patterns that are taken.
	Members []string

	// Strip counts the folders that are cut from the start of each name; Flat
	// cuts them all.
	Strip int
	Flat  bool

	// Keep says that files which exist are left alone.
	Keep bool
}

// unpack notes that the archive in a file is unpacked into a folder.
func (a *analyser) unpack(program, file, dir string, archive Archive) {
	paths := a.absolute(file)
	isKnownFile := file != "" && file != "-" && len(paths) == 1 && Known(paths[0])
	if isKnownFile && !a.wasWritten(file) {
		archive.Path, _ = realpath.Resolve(a.withDrive(paths[0]))
	}
	before := len(a.plan.Touches)
	a.touch(program, Write, cmp.Or(dir, "."))
	for i := before; i < len(a.plan.Touches); i++ {
		a.plan.Touches[i].Archive = &archive
	}
}

// pack notes that members go into an archive.
func (a *analyser) pack(program string, members []string, removes bool) {
	for _, member := range members {
		a.touch(program, Read, member)
		if removes {
			a.touch(program, RemoveTree, member)
		}
	}
}

// archiver follows the programs that pack and unpack.
func (a *analyser) archiver(name string, words []string) {
	switch name {
	case "tar", "gtar", "bsdtar", "jar":
		a.tar(name, words)
	case "zip":
		args := readArguments(words, "-x -P")
		a.touch(name, Emit, args.at(0))
		a.pack(name, args.after(1), args.has("-m --move"))
	case "unzip":
		args := readArguments(words, "-d -P -x")
		if !args.has("-l -t -p -c -v -z -Z -h") && len(args.operands) > 0 {
			dir, _ := args.value("-d")
			a.unpack(name, args.at(0), dir, Archive{Members: args.after(1), Flat: args.has("-j"), Keep: args.has("-n")})
		}
	case "7z", "7za", "7zz", "7zr", "unrar":
		a.sevenZip(name, words)
	case "cpio":
		args := readArguments(words, "-D --directory -F --file -I -H")
		if args.has("-i --extract") && !args.has("-t --list --to-stdout") {
			dir, _ := args.value("-D --directory")
			a.unpack(name, "", dir, Archive{Keep: !args.has("-u --unconditional")})
		}
	case "dpkg", "dpkg-deb":
		args := readArguments(words, "")
		if args.has("-x -X -R --extract") {
			a.unpack(name, "", args.at(1), Archive{})
		}
	case "python", "python3":
		if len(words) > 3 && words[0] == "-m" && inList("zipfile tarfile", words[1]) && inList("-e --extract", words[2]) {
			a.unpack(name, words[3], strings.Join(words[4:], ""), Archive{})
		}
	}
}

// sevenZip follows 7z and unrar, whose switches are whole words with the value attached.
func (a *analyser) sevenZip(name string, words []string) {
	var operands []string
	var dir string
	for _, word := range words {
		switch {
		case !strings.HasPrefix(word, "-"):
			operands = append(operands, word)
		case strings.HasPrefix(word, "-o") && name != "unrar":
			dir = a.expandHome(word[len("-o"):])
		}
	}
	if last := len(operands) - 1; name == "unrar" && last > 1 && strings.HasSuffix(operands[last], "/") {
		dir = operands[last]
		operands = operands[:last]
	}
	if len(operands) < 2 || slices.Contains(words, "-so") {
		return
	}
	action, file, members := operands[0], operands[1], operands[2:]
	switch action {
	case "x", "e":
		keep := slices.Contains(words, "-aos") || slices.Contains(words, "-o-")
		a.unpack(name, file, dir, Archive{Members: members, Flat: action == "e", Keep: keep})
	case "a":
		a.touch(name, Emit, file)
		a.pack(name, members, slices.Contains(words, "-sdel"))
	}
}

func (a *analyser) tar(name string, words []string) {
	const valueFlags = "-f --file -C --directory --exclude -X -T --files-from --strip-components " +
		"-I --use-compress-program --transform --owner --group"
	args := readArguments(withTarDashes(words), valueFlags)
	file, _ := args.value("-f --file")
	dir, _ := args.value("-C --directory")
	switch {
	case args.has("-O --to-stdout"):
	case args.has("-x --extract --get"):
		archive := Archive{Members: args.operands, Keep: args.has("-k --keep-old-files --skip-old-files")}
		strip, _ := args.value("--strip-components")
		archive.Strip, _ = strconv.Atoi(strip)
		if args.has("--transform") {
			file = "" // its names say nothing of where they land
		}
		if args.has("-P --absolute-names") {
			a.addDoubt(Unjudged, "an archive whose names may lead anywhere")
		}
		a.unpack(name, file, dir, archive)
	case args.has("-c --create -r -u"):
		if file != "-" {
			a.touch(name, Emit, file)
		}
		a.inSubshell(func() {
			a.changeDir(cmp.Or(dir, "."))
			a.pack(name, args.operands, args.has("--remove-files"))
		})
	}
}

// withTarDashes rewrites tar's old form, `xfC a.tar out`, as `-x -f a.tar -C out`.
func withTarDashes(words []string) []string {
	if len(words) == 0 || strings.HasPrefix(words[0], "-") {
		return words
	}
	var flags []string
	rest := words[1:]
	for _, letter := range words[0] {
		flags = append(flags, "-"+string(letter))
		if strings.ContainsRune("fCXT", letter) && len(rest) > 0 {
			flags = append(flags, rest[0])
			rest = rest[1:]
		}
	}
	return append(flags, rest...)
}
