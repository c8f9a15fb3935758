//go:build linux

package terminal

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

// profiles are what each shell reads at a login, below the home folder.
var profiles = map[string]string{"bash": ".profile", "zsh": ".zprofile", "fish": ".config/fish/conf.d/login.fish", "sh": ".profile"}

// bareClient connects as an app from a dock does, to a new daemon of a person with this shell.
func (s *session) bareClient(path string) *session {
	s.stopDaemon()
	s.Env = s.Env.Without("LANG").WithAll(map[string]string{"PATH": path, "SHELL": e2e.Need(s.t, s.shell)})
	s.Agent = s.Rig.Agent()
	return s
}

func (s *session) stopDaemon() {
	s.Call("session_list", nil) // it may still be starting
	s.Session.Close()
	s.MustCLI("daemon", "stop")
}

// program makes one that prints its folder's name, and returns that folder.
func (s *session) program(folder, name string) string {
	return filepath.Dir(s.Write(filepath.Join(s.Home, folder, name), "#!/bin/sh\necho "+folder+"\n"))
}

func (s *session) prepend(folder string) string {
	return s.either(`export PATH="`+folder+`:$PATH"`, "set -x PATH "+folder+" $PATH") + "\n"
}

func (s *session) oneShot(command string, more ...e2e.Args) *e2e.Result {
	s.t.Helper()
	return s.Call("execute_command", merge(e2e.Args{"command": command, "shell": s.shell}, more))
}

// wantNowhere looks on the screen, in the text and in all of Deskrig's files.
func (s *session) wantNowhere(value string) {
	s.t.Helper()
	seen := map[string]string{"the session": s.screen() + s.read(e2e.Args{"offset": 0}).Text + s.call("session_list", nil).Text}
	e2e.Must(s.t, filepath.WalkDir(s.State, func(path string, entry fs.DirEntry, err error) error {
		// History keeps the project's files as they are.
		if err == nil && entry.Type().IsRegular() && !strings.HasSuffix(path, ".pack") {
			data, _ := os.ReadFile(path)
			seen[path] = string(data)
		}
		return nil
	}))
	for place, text := range seen {
		if strings.Contains(text, value) {
			s.t.Errorf("%s holds %s:\n%s", place, value, text)
		}
	}
}

func localOnly(t *testing.T) {
	if e2e.Remote() != "" {
		t.Skip("another host's environment comes from its sshd")
	}
}

func TestVersionManagerAtTheEndOfTheRCFile(t *testing.T) {
	localOnly(t)
	eachShell(t, func(t *testing.T, s *session) {
		guard := map[string]string{"bash": s.Read("/etc/skel/.bashrc"), "fish": "status is-interactive; or exit\n"}[s.shell]
		s.rc(guard + "echo noise; export TOOL_HOME=/opt/tool TOOL_TOKEN=not-for-commands\n" + s.prepend(s.program("manager", "tool")))
		if s.shell == "sh" {
			s.Write(filepath.Join(s.Home, ".profile"), "export ENV=$HOME/.shrc\n")
		}
		history := s.Write(filepath.Join(s.Home, ".bash_history"), "ls\n")
		s.bareClient("/usr/bin:/bin")
		s.oneShot("tool").WantField("exit_code", 0).WantBody("manager\n")
		s.oneShot("echo $TOOL_HOME $TOOL_TOKEN", e2e.Args{"shell": "sh"}).WantBody("/opt/tool\n")
		s.Call("process_start", e2e.Args{"name": "web", "command": "tool; sleep 600", "ready_log": "^manager"}).WantField("status", "ready")
		if got := s.Read(history); got != "ls\n" {
			t.Errorf("the history file became %q", got)
		}
	})
}

func TestPersonsProgramWinsOverTheSystemsButNotTheCallers(t *testing.T) {
	localOnly(t)
	eachShell(t, func(t *testing.T, s *session) {
		s.withoutFrameworks().Write(filepath.Join(s.Home, profiles[s.shell]), s.prepend(s.program("newer", "python3")))
		s.bareClient("/usr/local/bin:/usr/bin:/bin").oneShot("python3").WantBody("newer\n")
		s.open().want("python3", 0, "newer\n")

		s.rc(s.prepend(s.program("newest", "python3")))
		s.Write(filepath.Join(s.Home, profiles[s.shell]), s.prepend(s.program("newest", "python3")))
		s.bareClient(s.program("venv", "python3")+":/usr/bin:/bin").oneShot("python3", e2e.Args{"shell": "sh"}).WantBody("venv\n")
		s.open().want("python3", 0, "venv\n")
	})
}

func TestRCFileThatHangsOrLeavesKeepsTheProfilesPATH(t *testing.T) {
	localOnly(t)
	t.Parallel()
	for _, rc := range []string{"sleep 600", "exit 1", "read answer", "exec sh", "sleep 600 &"} {
		t.Run(rc, func(t *testing.T) {
			t.Parallel()
			s := prepare(t, "bash").rc(rc)
			s.Write(filepath.Join(s.Home, ".profile"), s.prepend(s.program("profile", "tool")))
			s.bareClient("/usr/bin:/bin").oneShot("tool").WantBody("profile\n")
		})
	}
}

func TestRCFileThatWorksForLongIsWaitedFor(t *testing.T) {
	localOnly(t)
	t.Parallel()
	s := prepare(t, "bash")
	s.rc("while ((SECONDS < 5)); do :; done\n" + s.prepend(s.program("manager", "tool")))
	s.bareClient("/usr/bin:/bin").oneShot("tool").WantBody("manager\n")
}

func TestNamesAreReadableWithoutALocale(t *testing.T) {
	eachShell(t, func(t *testing.T, s *session) {
		s.Write("目录.txt", "")
		s.bareClient("/usr/bin:/bin").open().want("command ls", 0, "目录.txt\n")
		s.oneShot("printf 目录 | wc -m").WantBody("2\n")
	})
}

func TestHomeWithOddCharacters(t *testing.T) {
	localOnly(t)
	eachShell(t, func(t *testing.T, s *session) {
		s.stopDaemon()
		home := filepath.Join(s.Root, "a$b 'c\"`d`!\\目")
		e2e.Must(t, os.Rename(s.Home, home))
		s.Home = home
		s.State = filepath.Join(home, ".deskrig")
		s.Env = s.Env.With("HOME", home).With("ENV", "$HOME/.shrc")
		s.Agent = s.Rig.Agent()
		s.rc("alias greet='echo hello'").open().want("greet", 0, "hello\n")
		s.exec("exec "+s.shell).WantField("status", "done")
		s.want("greet", 0, "hello\n")
	})
}

func TestSettingsThatGetInTheHooksWay(t *testing.T) {
	t.Parallel()
	const aliases = `for name in eval printf read set unset export local return builtin command source . : '[' trap shopt; do
\alias -- "$name=echo aliased" 2>/dev/null || \alias "$name=echo aliased"; done`
	for shell, settings := range map[string][]string{
		"bash": {
			"readonly PROMPT_COMMAND",
			"declare -r PROMPT_COMMAND='history -a; PS1=\"new> \"'",
			"PROMPT_COMMAND=('history -a' true); readonly PROMPT_COMMAND HISTFILE HISTCONTROL",
			"readonly PS1='> ' PS0 TMOUT=1",
			"set -euo pipefail; set -C; IFS=:",
			"set -a; set -o posix; shopt -u promptvars; shopt -s nocasematch extglob failglob",
			"printf() { echo no; }; read() { :; }; trap 'echo failed >/dev/null' ERR; trap : DEBUG",
			aliases,
		},
		"zsh": {
			"readonly PS1 HISTFILE precmd_functions preexec_functions TMOUT=1",
			"set -euo pipefail; setopt no_clobber warn_create_global all_export",
			"setopt ksh_arrays sh_word_split rc_quotes rc_expand_param correct_all no_function_argzero extended_glob",
			"emulate sh",
			"alias -g stale=no name=no; print() { echo no }; TRAPZERR() { : }",
			aliases,
		},
		"sh": {"readonly PS1='> ' HISTFILE TMOUT=1", "set -euCaf; IFS=:", "printf() { echo no; }", aliases},
		"fish": {
			"functions --erase fish_prompt", "abbr eval echo; abbr source echo",
			"function fish_prompt; end; set -g fish_history mine",
		},
	} {
		for i, setting := range settings {
			t.Run(fmt.Sprint(shell, i), func(t *testing.T) {
				t.Parallel()
				s := prepare(t, shell)
				if strings.Contains(setting, "ksh_arrays") || setting == "emulate sh" {
					s.withoutFrameworks() // which are written for zsh's own syntax
				}
				history := s.Write(filepath.Join(s.Home, "history"), "ls\n")
				own := s.either("HISTFILE=~/history; SAVEHIST=9; kept='a b'; greet() { echo hello; }",
					"set kept 'a b'; function greet; echo hello; end")
				s.rc(own + "\nalias hi=greet\n" + setting).open()
				s.want(`hi; echo "$kept"; sh -c 'exit 3'`, 3, "hello\na b\n")
				s.send("greet; false", "enter").WantField("status", "done").WantField("exit_code", 1).WantBody("hello\n")
				s.exec("sleep 600", e2e.Args{"async": true})
				s.call("session_interrupt", nil).WantField("status", "done")
				s.want("sleep 1.1; echo on", 0, "on\n")
				s.exec("head -n 1").WantField("status", "waiting_input")
				s.send("line\n").WantField("status", "done").WantBody("line\n")
				s.send("exit", "enter").WantField("status", "exited")
				if got := s.Read(history); got != "ls\n" {
					t.Errorf("the history file became %q", got)
				}
			})
		}
	}
}

func TestCommandThatMakesTheHooksReadOnly(t *testing.T) {
	t.Parallel()
	s := prepare(t, "bash").rc("readonly PROMPT_COMMAND='history -a'").open()
	s.want("kept=1; cd ..; . ~/.bashrc; (exit 3)", 3, "").WantField("cwd", s.Root)
	s.exec("read line").WantField("status", "waiting_input")
	s.send("typed\n").WantField("status", "done")
	s.send("echo $kept $line", "enter").WantField("status", "done").WantBody("1 typed\n")
}

func TestSecretsThatTheShellExportsAreMasked(t *testing.T) {
	eachShell(t, func(t *testing.T, s *session) {
		s.rc("export API_TOKEN='from-the-rc;file' AUTH_URL=http://localhost:3000 PEM_KEY='first-line\nsecond-line'").open()
		s.want("env | grep -E '^(API_TOKEN|AUTH_URL)=' | sort; echo \"$PEM_KEY\"", 0,
			"API_TOKEN=***\nAUTH_URL=http://localhost:3000\n***\n***\n")
		s.Write("keys", "export LATER_KEY=from-a-sourced-file\n")
		s.want(s.either(".", "source")+" ./keys; echo $LATER_KEY", 0, "***\n")
		s.want("echo $LATER_KEY", 0, "***\n")
		for _, value := range []string{"from-the-rc", "second-line", "from-a-sourced"} {
			s.wantNowhere(value)
		}
	})
}

func TestOneShotMasksTheSecretsOfTheRCFile(t *testing.T) {
	localOnly(t)
	eachShell(t, func(t *testing.T, s *session) {
		s.Write(filepath.Join(s.Home, ".profile"), "export ENV=$HOME/.shrc\n")
		s.rc("export API_TOKEN=from-the-rc-file").bareClient("/usr/bin:/bin")
		s.oneShot(s.either(". ~/", "source ~/") + rcFiles[s.shell] + "; echo $API_TOKEN").WantBody("***\n")
	})
}

func TestAddressInASecretsNameIsShown(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	a.Write(".env", "AUTH_URL=http://localhost:3000\nAUTH_SECRET=s3cr3t-value\nDB_PASSWORD=postgres\n")
	for name, pattern := range map[string]string{"web": `localhost:\d+`, "db": "postgres is up"} {
		id := a.Call("process_start", e2e.Args{
			"name": name, "command": "echo $AUTH_URL $AUTH_SECRET postgres is up; sleep 600", "env_file": ".env", "ready_log": pattern,
		}).WantField("status", "ready").Str("session_id")
		a.Call("session_read_output", e2e.Args{"session_id": id, "offset": 0}).WantBody("http://localhost:3000 *** *** is up\n")
	}
}
