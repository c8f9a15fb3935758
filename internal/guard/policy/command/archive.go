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
	if paths := a.absolute(file); file != "" && file != "-" && len(paths) == 1 && Known(paths[0]) && !a.wrote(file) {
		archive.Path, _ = realpath.Resolve(a.rooted(paths[0]))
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
		if a.touch(program, Read, member); removes {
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
		if args := readArguments(words, "-d -P -x"); !args.has("-l -t -p -c -v -z -Z -h") && len(args.operands) > 0 {
			dir, _ := args.value("-d")
			a.unpack(name, args.at(0), dir, Archive{Members: args.after(1), Flat: args.has("-j"), Keep: args.has("-n")})
		}
	case "7z", "7za", "7zz", "7zr", "unrar":
		// Their switches are whole words, with the value attached.
		operands, dir := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return strings.HasPrefix(word, "-") }), ""
		for _, word := range words {
			if value, ok := strings.CutPrefix(word, "-o"); ok && name != "unrar" {
				dir = a.expandHome(value)
			}
		}
		if last := len(operands) - 1; name == "unrar" && last > 1 && strings.HasSuffix(operands[last], "/") {
			operands, dir = operands[:last], operands[last]
		}
		switch {
		case len(operands) < 2 || slices.Contains(words, "-so"):
		case operands[0] == "x" || operands[0] == "e":
			a.unpack(name, operands[1], dir, Archive{Members: operands[2:], Flat: operands[0] == "e", Keep: slices.Contains(words, "-aos") || slices.Contains(words, "-o-")})
		case operands[0] == "a":
			a.touch(name, Emit, operands[1])
			a.pack(name, operands[2:], slices.Contains(words, "-sdel"))
		}
	case "cpio":
		if args := readArguments(words, "-D --directory -F --file -I -H"); args.has("-i --extract") && !args.has("-t --list --to-stdout") {
			dir, _ := args.value("-D --directory")
			a.unpack(name, "", dir, Archive{Keep: !args.has("-u --unconditional")})
		}
	case "dpkg", "dpkg-deb":
		if args := readArguments(words, ""); args.has("-x -X -R --extract") {
			a.unpack(name, "", args.at(1), Archive{})
		}
	case "python", "python3":
		if len(words) > 3 && words[0] == "-m" && listed("zipfile tarfile", words[1]) && listed("-e --extract", words[2]) {
			a.unpack(name, words[3], strings.Join(words[4:], ""), Archive{})
		}
	}
}

func (a *analyser) tar(name string, words []string) {
	const valued = "-f --file -C --directory --exclude -X -T --files-from --strip-components -I --use-compress-program --transform --owner --group"
	if len(words) > 0 && !strings.HasPrefix(words[0], "-") {
		// In the old form the letters come in any order, and their values after.
		var flags []string
		letters := words[0]
		words = words[1:]
		for _, letter := range letters {
			if flags = append(flags, "-"+string(letter)); strings.ContainsRune("fCXT", letter) && len(words) > 0 {
				flags, words = append(flags, words[0]), words[1:]
			}
		}
		words = append(flags, words...)
	}
	args := readArguments(words, valued)
	file, _ := args.value("-f --file")
	dir, _ := args.value("-C --directory")
	switch {
	case args.has("-O --to-stdout"):
	case args.has("-x --extract --get"):
		strip, _ := args.value("--strip-components")
		archive := Archive{Members: args.operands, Keep: args.has("-k --keep-old-files --skip-old-files")}
		if archive.Strip, _ = strconv.Atoi(strip); args.has("--transform") {
			file = "" // its names say nothing of where they land
		}
		if args.has("-P --absolute-names") {
			a.doubt(Unjudged, "an archive whose names may lead anywhere")
		}
		a.unpack(name, file, dir, archive)
	case args.has("-c --create -r -u"):
		if file != "-" {
			a.touch(name, Emit, file)
		}
		a.isolated(func() {
			a.changeDir(cmp.Or(dir, "."))
			a.pack(name, args.operands, args.has("--remove-files"))
		})
	}
}
