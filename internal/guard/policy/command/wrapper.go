package command

import (
	"slices"
	"strings"
)

// wrapper describes a program that runs the words after its own.
type wrapper struct {
	// valueFlags are its flags that take a value. Of these, the value of one of
	// sourceFlags is shell source, and that of one of dirFlags the folder to run in.
	valueFlags, sourceFlags, dirFlags string

	// ownOperands counts the operands before the command, such as timeout's duration.
	ownOperands int

	// With one of noRunFlags it runs nothing.
	noRunFlags string

	// Without one of requiredFlags, if that is set, what it runs has no lasting effect.
	requiredFlags string

	// viaShell says that it hands its operands to a shell, joined by spaces.
	viaShell bool

	// remote says that they run on another machine or in a container.
	remote bool
}

// containerValueFlags are the flags of docker, compose and kubectl that take a value.
const containerValueFlags = "-e --env --env-file -u --user -w --workdir -n --namespace -c --container --context --kubeconfig " +
	"-H --host -f --file -p --publish --project-name --project-directory --profile --index --detach-keys " +
	"-v --volume --mount --volumes-from --name --network --net --entrypoint --platform --pull --restart " +
	"-l --label -m --memory --cpus --gpus --add-host --cap-add --device --hostname --shm-size --tmpfs"

// canonical names the program that a drop-in replacement stands for.
func canonical(name string) string {
	switch name {
	case "podman", "nerdctl":
		return "docker"
	case "docker-compose", "podman-compose":
		return "docker compose"
	case "oc":
		return "kubectl"
	case "incus":
		return "lxc"
	}
	return name
}

// wrapperOf knows wrappers by their name, or their name and subcommand.
func wrapperOf(name string) (w wrapper, ok bool) {
	switch name {
	case "nohup", "setsid", "builtin", "busybox", "toybox", "unbuffer", "chronic", "noglob", "nocorrect", "fakeroot", "torsocks",
		"proxychains", "valgrind", "dbus-run-session", "wsl", "bundle exec", "poetry run", "pipenv run", "pdm run", "hatch run",
		"pipx run", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx", "bun x", "bunx", "git bisect run", "asdf exec",
		"rbenv exec", "pyenv exec":
	case "and", "or", "not", "begin", "if", "while", "then", "do", "else", "!": // fish's, and in text that does not parse
	case "command":
		w.noRunFlags = "-v -V"
	case "exec":
		w.valueFlags = "-a"
	case "env":
		w = wrapper{
			valueFlags:  "-u --unset -C --chdir -S --split-string -a --argv0",
			sourceFlags: "-S --split-string",
			dirFlags:    "-C --chdir",
		}
	case "sudo", "doas", "pkexec", "run0":
		w = wrapper{
			valueFlags: "-u --user -g --group -p --prompt -C -D --chdir -R -T -U -r -t",
			dirFlags:   "-D --chdir",
			noRunFlags: "-l --list",
		}
	case "su", "runuser", "script":
		w = wrapper{valueFlags: "-c --command -s --shell -u -g", sourceFlags: "-c --command"}
	case "nice", "ionice":
		w.valueFlags = "-n --adjustment -c --class"
	case "time":
		w.valueFlags = "-f --format -o --output"
	case "stdbuf":
		w.valueFlags = "-i -o -e"
	case "strace", "ltrace":
		w.valueFlags = "-e -o -p -s -u -E -P"
	case "caffeinate":
		w.valueFlags = "-t -w"
	case "xvfb-run":
		w.valueFlags = "-s --server-args -n -f -e"
	case "unshare", "nsenter", "systemd-run", "setpriv", "prlimit":
		w.valueFlags = "-t --target --unit --property"
	case "timeout", "gtimeout":
		w = wrapper{valueFlags: "-s --signal -k --kill-after", ownOperands: 1}
	case "taskset", "chrt", "chroot", "gosu", "repeat", "direnv exec":
		w.ownOperands = 1
	case "flock":
		w = wrapper{valueFlags: "-w --timeout -E", ownOperands: 1}
	case "watch":
		w = wrapper{valueFlags: "-n --interval", viaShell: true}
	case "git submodule foreach":
		w.viaShell = true
	case "git rebase":
		w = wrapper{valueFlags: "-x --exec", sourceFlags: "-x --exec", ownOperands: 2}
	case "npx", "npm exec":
		w = wrapper{valueFlags: "-p --package -c --call -w --workspace", sourceFlags: "-c --call"}
	case "uv run", "uvx":
		w.valueFlags = "--with --from -p --python --project --group --extra --env-file"
	case "conda run", "mamba run", "micromamba run":
		w.valueFlags = "-n --name -p --prefix"
	case "nix-shell":
		w = wrapper{valueFlags: "-p --run --command", sourceFlags: "--run --command", ownOperands: 99}
	case "tmux new", "tmux new-session", "tmux new-window", "tmux split-window", "tmux run-shell", "tmux send-keys", "tmux send":
		w = wrapper{valueFlags: "-s -n -t -c -x -y -e", viaShell: true}
	case "screen":
		w.valueFlags = "-S -t -c"
	case "deskrig run":
		w.valueFlags = "--name --cwd"
	case "sshpass":
		w.valueFlags = "-p -f -d"
	case "ssh":
		w = wrapper{valueFlags: "-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w", ownOperands: 1, viaShell: true, remote: true}
	case "docker exec", "docker container exec", "docker compose exec", "docker compose run", "kubectl exec", "lxc exec", "multipass exec":
		w = wrapper{valueFlags: containerValueFlags, ownOperands: 1, remote: true}
	case "docker run", "docker container run":
		w = wrapper{valueFlags: containerValueFlags, ownOperands: 1, remote: true, requiredFlags: "-v --volume --mount --volumes-from"}
	case "adb shell":
		w = wrapper{viaShell: true, remote: true}
	default:
		return w, false
	}
	return w, true
}

func isRemoteClient(program string) bool {
	return inList("ssh mosh-client docker podman kubectl telnet wsl", program)
}

// unwrap follows a wrapper to what it runs.
func (a *analyser) unwrap(name string, words []string) (output string, ok bool) {
	switch name {
	case "xargs", "parallel":
		a.xargs(name, words)
		return unknown, true
	case "find", "gfind":
		return a.find(words), true
	case "fd", "fdfind":
		exec := slices.IndexFunc(words, func(word string) bool { return inList("-x --exec -X --exec-batch", word) })
		if exec >= 0 {
			a.inSubshell(func() { a.program(withItem(words[exec+1:], "{}", unknown)) })
		}
		return unknown, true
	case "git":
		words = a.git(words)
	}
	w, words, ok := findWrapper(name, words)
	if !ok {
		return "", false
	}
	// These run builtins, which change the shell itself.
	if inList("command builtin noglob and or not then do else", name) {
		return a.wrapped(w, words), true
	}
	remote := a.remote
	a.inSubshell(func() { output = a.wrapped(w, words) })
	a.remote = remote
	return output, true
}

// findWrapper looks a program up with up to two words of its subcommand, as in
// `docker compose exec`, and returns the words after those.
func findWrapper(name string, words []string) (w wrapper, rest []string, ok bool) {
	const maxDepth, maxSubcommandLength = 2, 15
	name = canonical(name)
	w, ok = wrapperOf(name)
	for depth := 0; !ok && depth < maxDepth; depth++ {
		if strings.HasPrefix(name, "docker") || name == "kubectl" {
			words = readLeading(words, containerValueFlags).operands
		}
		if len(words) == 0 || len(words[0]) > maxSubcommandLength {
			break
		}
		name += " " + words[0]
		words = words[1:]
		w, ok = wrapperOf(name)
	}
	return w, words, ok
}

// wrapped applies a wrapper's own flags, and follows its command.
func (a *analyser) wrapped(w wrapper, words []string) string {
	args := readLeading(words, w.valueFlags)
	if args.has(w.noRunFlags) || (w.requiredFlags != "" && !args.has(w.requiredFlags)) {
		if len(args.operands) == 1 {
			return unknown + "/" + args.operands[0] // what `command -v` prints
		}
		return unknown
	}
	if dir, ok := args.value(w.dirFlags); ok {
		a.changeDir(dir)
	}
	if w.remote {
		a.remote = true
		a.dirs = []string{unknown}
		a.set("HOME", unknown+"/~")
	}
	rest := args.after(w.ownOperands)
	if len(rest) > 0 && rest[0] == "-" {
		rest = rest[1:]
	}
	// Some take more flags after their own operands: su USER -c TEXT.
	if strings.HasPrefix(w.sourceFlags, "-c --command") || w.ownOperands > 1 {
		args = readArguments(words, w.valueFlags)
		rest = nil
		if i := slices.Index(words, "--"); i >= 0 {
			rest = words[i+1:]
		}
	}
	return a.wrappedCommand(w, args, rest)
}

func (a *analyser) wrappedCommand(w wrapper, args arguments, words []string) string {
	if text, ok := args.value(w.sourceFlags); ok {
		return a.source(text+" "+quoteAll(words), "sh")
	}
	if len(words) > 1 && inList("-c --command", words[0]) && !w.remote {
		return a.source(words[1], "sh") // flock FILE -c TEXT
	}
	if w.ownOperands > 0 {
		words = readLeading(words, w.valueFlags).operands
	}
	if w.viaShell && len(words) > 0 {
		return a.source(strings.Join(words, " "), "sh")
	}
	for len(words) > 0 && strings.Index(words[0], "=") > 0 {
		name, value, _ := strings.Cut(words[0], "=")
		a.set(name, value)
		words = words[1:]
	}
	// Without a command, ssh, su and `sudo -s` start a shell, which reads the input.
	startsShell := w.remote || strings.HasPrefix(w.sourceFlags, "-c") || args.has("-s -i")
	if len(words) == 0 && a.input != "" && startsShell {
		return a.shell("sh", nil)
	}
	return a.program(words)
}
