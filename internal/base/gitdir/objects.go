package gitdir

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

// ReadObjects passes on the stored bytes of each object that the repository has,
// with its place in ids. git cat-file applies no filter, and is kept from fetching.
func (r Repository) ReadObjects(ctx context.Context, ids []string, each func(i int, content []byte)) error {
	env := spawn.Scrubbed(os.Environ()).WithAll(map[string]string{"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"})
	git := env.Command(ctx, "git", "--git-dir", r.Dir, "-c", "core.fsmonitor=false", "cat-file", "--batch")
	git.Stdin = strings.NewReader(strings.Join(ids, "\n") + "\n")
	pipe, err := git.StdoutPipe()
	if err != nil {
		return err
	}
	if err := git.Start(); err != nil {
		return err
	}
	err = readBatch(bufio.NewReader(pipe), len(ids), each)
	pipe.Close()
	_ = git.Wait() // what it did not give, each has not got
	return err
}

func readBatch(answers *bufio.Reader, count int, each func(i int, content []byte)) error {
	for i := range count {
		line, err := answers.ReadString('\n')
		if err != nil {
			return err
		}
		words := strings.Fields(line) // "ID blob SIZE", or "ID missing"
		if len(words) != 3 {
			continue
		}
		size, err := strconv.ParseUint(words[2], 10, 30)
		if err != nil {
			return fmt.Errorf("git gave the size %q", words[2])
		}
		content := make([]byte, size+1)
		if _, err := io.ReadFull(answers, content); err != nil {
			return err
		}
		each(i, content[:size])
	}
	return nil
}
