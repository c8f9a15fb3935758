package system

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

const remedy = "Install espeak-ng"

// Available reports whether the system has a voice.
func Available(env spawn.Env) bool {
	return sayCommand(context.Background(), env, Sentence{}).Err == nil
}

func espeak(ctx context.Context, env spawn.Env, s Sentence, more ...string) *exec.Cmd {
	voice := cmp.Or(s.Language, "en-us")
	if voice == "zh" {
		// The voice named cmn reads half of the characters as English pinyin.
		voice = "cmn-latn-pinyin"
	}
	return env.Command(ctx, "espeak-ng", append(more, "--stdin", "-b", "1", "-v", voice, "-s", fmt.Sprint(int(wordsPerMinute*s.Speed)))...)
}

func render(ctx context.Context, env spawn.Env, s Sentence) ([]byte, error) {
	return run(espeak(ctx, env, s, "--stdout"), s)
}

// sayCommand turns to Speech Dispatcher, which most desktops come with.
func sayCommand(ctx context.Context, env spawn.Env, s Sentence) *exec.Cmd {
	if cmd := espeak(ctx, env, s); cmd.Err == nil {
		return cmd
	}
	return env.Command(ctx, "spd-say", "--wait", "--pipe-mode", "--language", cmp.Or(s.Language, "en"))
}
