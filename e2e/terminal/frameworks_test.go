//go:build linux

package terminal

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

// useFrameworks sets the shell up as their manuals say for conda, direnv, starship
// and two plugins of zsh. No registry has oh-my-zsh or nvm, so those join in where
// somebody has put their checkouts beside the others. With DESKRIG_TEST_FRAMEWORKS=1
// every test's shell gets all this.
func (s *session) useFrameworks() *session {
	if s.shell == "sh" {
		return s
	}
	conda := e2e.Need(s.t, e2e.Tools("shells", "conda"))
	e2e.Need(s.t, "direnv")
	load := func(command string) string { return s.either(`eval "$(`+command+`)"`, command+" | source") + "\n" }
	present := func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	}
	rc := ""
	if omz := e2e.Tools("shells", "oh-my-zsh"); s.shell == "zsh" && present(omz) {
		rc += "ZSH=" + omz + "; ZSH_CACHE_DIR=~/.cache/omz; ZSH_THEME=robbyrussell; plugins=(git)\n" +
			"zstyle ':omz:update' mode disabled; source $ZSH/oh-my-zsh.sh\n"
	}
	if nvm := e2e.Tools("shells", "nvm", "nvm.sh"); s.shell != "fish" && present(nvm) {
		rc += "export NVM_DIR=~/.nvm; . " + nvm + "\n"
	}
	rc += s.either(". "+conda+"/etc/profile.d/conda.sh", "source "+conda+"/etc/fish/conf.d/conda.fish") + "\nconda activate base\n"
	rc += load("direnv hook "+s.shell) + load(conda+"/bin/starship init "+s.shell)
	if s.shell == "zsh" {
		for _, plugin := range []string{"zsh-autosuggestions", "zsh-syntax-highlighting"} {
			rc += "source " + e2e.Need(s.t, filepath.Join("/usr/share", plugin, plugin+".zsh")) + "\n"
		}
	}
	s.preamble = rc
	return s.rc("")
}

func (s *session) withoutFrameworks() *session {
	s.preamble = ""
	return s.rc("")
}

func TestRealFrameworks(t *testing.T) {
	localOnly(t)
	eachShell(t, func(t *testing.T, s *session) {
		if s.shell == "sh" {
			return
		}
		s.Write("app/.envrc", "export APP_TOKEN=from-direnv APP_MODE=development\n")
		s.useFrameworks().bareClient("/usr/bin:/bin").open().want("echo one; false", 1, "one\n")
		s.want("command -v python", 0, e2e.Tools("shells", "conda", "bin", "python")+"\n")
		s.send("echo typed; sh -c 'exit 4'", "enter").WantField("exit_code", 4).WantBody("typed\n")
		s.exec("direnv allow app; cd app").WantField("exit_code", 0)
		s.want("echo $APP_TOKEN $APP_MODE", 0, "*** development\n")
		s.exec("sleep 600", e2e.Args{"async": true})
		s.call("session_interrupt", nil).WantField("status", "done")
		s.want("conda deactivate", 0, "")
		s.exec("head -n 1").WantField("status", "waiting_input")
		s.send("line\n").WantField("status", "done").WantBody("line\n")
		if strings.Contains(s.preamble, "nvm.sh") {
			s.program(".nvm/versions/node/v20.1.0/bin", "node")
			s.want("nvm use --silent 20; node", 0, ".nvm/versions/node/v20.1.0/bin\n")
		}
		s.wantNowhere("from-direnv")
	})
}
