package remote

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/link/wire"
	"github.com/deskrig/deskrig/internal/tool"
)

// connectTimeout covers jump hosts, a login and the start of the host's daemon.
const connectTimeout = 15 * time.Second

// Command returns the words that run a program on a host. Unless a person is
// there to answer, ssh fails where it would ask.
func Command(settings config.Host, attended bool, program ...string) ([]string, error) {
	if len(settings.Exec) > 0 {
		return slices.Concat(settings.Exec, program), nil
	}
	words := []string{"ssh", "-T", "-o", "ClearAllForwardings=yes", "-o", "RemoteCommand=none"}
	if !attended {
		words = append(words, "-o", "BatchMode=yes")
	}
	quoted := make([]string, len(program))
	for i, word := range program {
		var err error
		if quoted[i], err = quote(word); err != nil {
			return nil, fault.New(fault.InvalidArgument, "%q cannot be passed through ssh (%w). Use a plainer path.", word, err)
		}
	}
	return slices.Concat(words, settings.SSH, []string{strings.Join(quoted, " ")}), nil
}

// quote spells a word for the remote user's shell, which ssh hands its command to.
func quote(word string) (string, error) {
	// On Windows that is cmd, to which a single quote is part of a name.
	if len(word) > 2 && word[1] == ':' && (word[2] == '\\' || word[2] == '/') {
		if strings.ContainsAny(word, " &()^") {
			word = `"` + word + `"`
		}
		return word, nil
	}
	rest, _ := strings.CutPrefix(word, "~/")
	quoted, err := syntax.Quote(rest, syntax.LangPOSIX)
	return strings.TrimSuffix(word, rest) + quoted, err
}

// transportEnv is the account's environment, with only what ssh, docker and
// kubectl need of the caller's: the link is shared, and may pass variables on.
func transportEnv(account spawn.Env, caller *tool.Caller) spawn.Env {
	return slices.Concat(account.Without("DESKRIG_HOME"), caller.Environ().Only(
		"PATH", "SSH_AUTH_SOCK", "KRB5CCNAME", "KUBECONFIG", "AWS_PROFILE",
		"DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "DOCKER_CERT_PATH", "DOCKER_TLS_VERIFY", "CONTAINER_HOST"))
}

func dial(ctx context.Context, name string, settings config.Host, env spawn.Env) (*wire.Conn, wire.Greeting, error) {
	program := settings.Program
	if program == "" {
		program = "deskrig"
	}
	words, err := Command(settings, false, program, "dial-stdio")
	if err != nil {
		return nil, wire.Greeting{}, err
	}
	link, err := startLink(env, words)
	if err != nil {
		return nil, wire.Greeting{}, fault.New(fault.Unavailable, "Host %s cannot be reached: %w", name, err)
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	keep := context.AfterFunc(ctx, func() { link.Close() })
	conn := wire.NewConn(link)
	greeting, err := conn.AwaitGreeting()
	if err == nil && greeting.Packets {
		err = conn.AskForPackets()
	}
	if keep() && err == nil {
		return conn, greeting, nil
	}
	link.Close()
	reason := strings.Join(strings.Fields(string(link.complaint)), " ")
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return nil, greeting, ctx.Err()
	case ctx.Err() != nil:
		reason = strings.TrimSpace("it did not answer in time. " + reason)
	case reason == "":
		reason = words[0] + " ended without a word"
	}
	return nil, greeting, fault.New(fault.Unavailable, "Host %s cannot be reached, so nothing ran there: %s. If it is up, a person can set it up again with deskrig host add %[1]s.", name, strings.TrimSuffix(reason, "."))
}

// link is a program whose standard input and output lead to a host.
type link struct {
	io.Reader
	io.Writer
	close func()

	// complaint is the end of its standard error, complete after Close.
	complaint tail
}

func startLink(env spawn.Env, words []string) (*link, error) {
	ctx, kill := context.WithCancel(context.Background())
	cmd := env.Command(ctx, words[0], words[1:]...)
	l := &link{}
	cmd.Dir, cmd.Stderr = env.Home(), &l.complaint
	// Not StdoutPipe, which Wait would close under a reader that has not finished.
	out, theirs, err := os.Pipe()
	if err != nil {
		kill()
		return nil, err
	}
	defer theirs.Close()
	cmd.Stdout = theirs
	in, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		kill()
		out.Close()
		return nil, err
	}
	l.Reader, l.Writer = out, in
	l.close = sync.OnceFunc(func() {
		in.Close()
		defer time.AfterFunc(300*time.Millisecond, kill).Stop()
		_ = cmd.Wait()
		kill()
		out.Close()
	})
	return l, nil
}

func (l *link) Close() error {
	l.close()
	return nil
}

type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	*t = append(*t, data...)
	*t = (*t)[max(0, len(*t)-600):]
	return len(data), nil
}
