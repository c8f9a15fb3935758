package command

import (
	"slices"
	"strings"
)

// wrapper describes a program that runs the words after its own.
type wrapper struct {
	// valued lists its flags that take a value; skip counts its own operands.
	valued string
	skip   int

	// text lists the flags whose value is shell source, and dir those whose
	// value is the folder to run in. With a flag of inert it runs nothing.
	text, dir, inert string

	// needs, if set, lists flags without which nothing that it runs outlasts it.
	needs string

	// joins says that it hands its operands to a shell, joined by spaces.
	joins bool

	// remote says that they run on another machine or in a container.
	remote bool
}

// containerValued are the flags of docker, compose and kubectl that take a value.
const containerValued = "-e --env --env-file -u --user -w --workdir -n --namespace -c --container --context --kubeconfig -H --host -f --file " +
	"-p --publish --project-name --project-directory --profile --index --detach-keys -v --volume --mount --volumes-from --name --network --net " +
	"--entrypoint --platform --pull --restart -l --label -m --memory --cpus --gpus --add-host --cap-add --device --hostname --shm-size --tmpfs"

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
	case "nohup", "setsid", "builtin", "busybox", "toybox", "unbuffer", "chronic", "noglob", "nocorrect", "fakeroot",
		"torsocks", "proxychains", "valgrind", "dbus-run-session", "wsl", "bundle exec", "poetry run", "pipenv run", "pdm run", "hatch run",
		"pipx run", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx", "bun x", "bunx", "git bisect run", "asdf exec", "rbenv exec", "pyenv exec":
	case "and", "or", "not", "begin", "if", "while", "then", "do", "else", "!": // fish's, and in text that does not parse
	case "command":
		w.inert = "-v -V"
	case "exec":
		w.valued = "-a"
	case "env":
		w = wrapper{valued: "-u --unset -C --chdir -S --split-string -a --argv0", text: "-S --split-string", dir: "-C --chdir"}
	case "sudo", "doas", "pkexec", "run0":
		w = wrapper{valued: "-u --user -g --group -p --prompt -C -D --chdir -R -T -U -r -t", dir: "-D --chdir", inert: "-l --list"}
	case "su", "runuser", "script":
		w = wrapper{valued: "-c --command -s --shell -u -g", text: "-c --command"}
	case "nice", "ionice":
		w.valued = "-n --adjustment -c --class"
	case "time":
		w.valued = "-f --format -o --output"
	case "stdbuf":
		w.valued = "-i -o -e"
	case "strace", "ltrace":
		w.valued = "-e -o -p -s -u -E -P"
	case "caffeinate":
		w.valued = "-t -w"
	case "xvfb-run":
		w.valued = "-s --server-args -n -f -e"
	case "unshare", "nsenter", "systemd-run", "setpriv", "prlimit":
		w.valued = "-t --target --unit --property"
	case "timeout", "gtimeout":
		w = wrapper{valued: "-s --signal -k --kill-after", skip: 1}
	case "taskset", "chrt", "chroot", "gosu", "repeat", "direnv exec":
		w.skip = 1
	case "flock":
		w = wrapper{valued: "-w --timeout -E", skip: 1}
	case "watch":
		w = wrapper{valued: "-n --interval", joins: true}
	case "git submodule foreach":
		w.joins = true
	case "git rebase":
		w = wrapper{valued: "-x --exec", text: "-x --exec", skip: 2}
	case "npx", "npm exec":
		w = wrapper{valued: "-p --package -c --call -w --workspace", text: "-c --call"}
	case "uv run", "uvx":
		w.valued = "--with --from -p --python --project --group --extra --env-file"
	case "conda run", "mamba run", "micromamba run":
		w.valued = "-n --name -p --prefix"
	case "nix-shell":
		w = wrapper{valued: "-p --run --command", text: "--run --command", skip: 99}
	case "tmux new", "tmux new-session", "tmux new-window", "tmux split-window", "tmux run-shell", "tmux send-keys", "tmux send":
		w = wrapper{valued: "-s -n -t -c -x -y -e", joins: true}
	case "screen":
		w.valued = "-S -t -c"
	case "deskrig run":
		w.valued = "--name --cwd"
	case "sshpass":
		w.valued = "-p -f -d"
	case "ssh":
		w = wrapper{valued: "-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w", skip: 1, joins: true, remote: true}
	case "docker exec", "docker container exec", "docker compose exec", "docker compose run", "kubectl exec", "lxc exec", "multipass exec":
		w = wrapper{valued: containerValued, skip: 1, remote: true}
	case "docker run", "docker container run":
		w = wrapper{valued: containerValued, skip: 1, remote: true, needs: "-v --volume --mount --volumes-from"}
	case "adb shell":
		w = wrapper{joins: true, remote: true}
	default:
		return w, false
	}
	return w, true
}

func reachesElsewhere(program string) bool {
	return listed("ssh mosh-client docker podman kubectl telnet wsl", program)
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
		if i := slices.IndexFunc(words, func(word string) bool { return listed("-x --exec -X --exec-batch", word) }); i >= 0 {
			a.isolated(func() { a.program(withItem(words[i+1:], "{}", unknown)) })
		}
		return unknown, true
	case "git":
		words = a.git(words)
	}
	name = canonical(name)
	w, ok := wrapperOf(name)
	for depth := 0; !ok && depth < 2; depth++ {
		if strings.HasPrefix(name, "docker") || name == "kubectl" {
			words = readLeading(words, containerValued).operands
		}
		if len(words) == 0 || len(words[0]) >= 16 {
			break
		}
		name, words = name+" "+words[0], words[1:]
		w, ok = wrapperOf(name)
	}
	if !ok {
		return "", false
	}
	// These run builtins, which change the shell itself.
	if listed("command builtin noglob and or not then do else", name) {
		return a.wrapped(w, words), true
	}
	remote := a.remote
	a.isolated(func() { output = a.wrapped(w, words) })
	a.remote = remote
	return output, true
}

func (a *analyser) wrapped(w wrapper, words []string) string {
	args := readLeading(words, w.valued)
	if args.has(w.inert) || w.needs != "" && !args.has(w.needs) {
		if len(args.operands) == 1 {
			return unknown + "/" + args.operands[0] // command -v
		}
		return unknown
	}
	if dir, ok := args.value(w.dir); ok {
		a.changeDir(dir)
	}
	if w.remote {
		a.remote, a.dirs = true, []string{unknown}
		a.set("HOME", unknown+"/~")
	}
	// Some take more flags after their own operands: su USER -c TEXT.
	rest := args.after(w.skip)
	if len(rest) > 0 && rest[0] == "-" {
		rest = rest[1:]
	}
	if strings.HasPrefix(w.text, "-c --command") || w.skip > 1 {
		args, rest = readArguments(words, w.valued), nil
		if i := slices.Index(words, "--"); i >= 0 {
			rest = words[i+1:]
		}
	}
	if text, ok := args.value(w.text); ok {
		return a.source(text+" "+quoteAll(rest), "sh")
	}
	if len(rest) > 1 && (rest[0] == "-c" || rest[0] == "--command") && !w.remote {
		return a.source(rest[1], "sh")
	}
	if w.skip > 0 {
		rest = readLeading(rest, w.valued).operands
	}
	if w.joins && len(rest) > 0 {
		return a.source(strings.Join(rest, " "), "sh")
	}
	for len(rest) > 0 && strings.Index(rest[0], "=") > 0 {
		name, value, _ := strings.Cut(rest[0], "=")
		a.set(name, value)
		rest = rest[1:]
	}
	if len(rest) == 0 && a.input != "" && (w.remote || strings.HasPrefix(w.text, "-c") || args.has("-s -i")) {
		return a.shell("sh", nil)
	}
	return a.program(rest)
}
