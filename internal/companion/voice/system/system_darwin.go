package system

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

const remedy = "Add a voice in System Settings, under Accessibility, Spoken Content"

// Available reports whether the system has a voice.
func Available(spawn.Env) bool { return true }

func sayCommand(ctx context.Context, env spawn.Env, s Sentence) *exec.Cmd {
	args := []string{"-f", "-", "-r", fmt.Sprint(int(wordsPerMinute * s.Speed))}
	if voice := map[string]string{"zh": "Tingting", "ja": "Kyoko", "ko": "Yuna", "ru": "Milena"}[s.Language]; voice != "" {
		args = append(args, "-v", voice)
	}
	return env.Command(ctx, "/usr/bin/say", args...)
}

// render goes through a private folder, since say cannot write to a pipe.
func render(ctx context.Context, env spawn.Env, s Sentence) ([]byte, error) {
	dir, err := os.MkdirTemp("", "deskrig-say")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	cmd, path := sayCommand(ctx, env, s), filepath.Join(dir, "speech.wav")
	cmd.Args = append(cmd.Args, "-o", path, "--file-format=WAVE", "--data-format=LEI16@22050")
	if _, err := run(cmd, s); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}
