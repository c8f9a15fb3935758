package daemon

import (
	"log/slog"
	"os"
	"slices"
	"sync"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

// basics is what every part may need.
type basics struct {
	*lifetime
	home    config.Home
	config  *config.File
	log     *slog.Logger
	clients *clients

	// login is what the account's login shell sets.
	login func() spawn.Login

	// env is the account's environment, for tokens, and for programs that no
	// caller started.
	env func() spawn.Env
}

func newBasics(home config.Home) basics {
	life := newLifetime()
	log := openLog(life, home)
	connected := &clients{}
	own := spawn.Scrubbed(os.Environ())
	login := sync.OnceValue(func() spawn.Login { return spawn.FindLogin(life.ctx, own) })
	life.onStop(func() { login().Wait() }) // waits for a login shell that is being killed
	return basics{
		lifetime: life, home: home, config: config.Open(home), log: log, clients: connected, login: login,
		env: func() spawn.Env { return login().Complete(slices.Concat(own, connected.desktop())) },
	}
}
