package selftest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/services/proc"
	"github.com/deskrig/deskrig/internal/tool"
)

type args = map[string]any

const (
	sessionName = "self-test"

	// programVariable names this program, which spares its path each shell's quoting.
	programVariable = "SELF_TEST_PROGRAM"
)

// result has the fields that any step looks at.
type result struct {
	Shell  string `json:"shell"`
	UndoID string `json:"undo_id"`
	Ports  []int  `json:"ports"`

	// text is all that an agent would get.
	text string
}

// call fails unless the result has each of the wanted texts.
func (t *test) call(ctx context.Context, name string, arguments args, wanted ...string) (result, error) {
	var got result
	encoded, err := json.Marshal(arguments)
	if err != nil {
		return got, err
	}
	request := tool.Request{Tool: name, Args: encoded}
	if deadline, ok := ctx.Deadline(); ok {
		// A call that ends by itself says how things stand.
		request.Within = max(time.Until(deadline)-time.Second, time.Millisecond)
	}
	reply := t.conn.Call(ctx, request)
	if err := reply.Err(); err != nil {
		return got, fmt.Errorf("%s: %w %s", name, err, reply.Body)
	}
	got.text = reply.Text()
	firstLine, _, _ := strings.Cut(got.text, "\n")
	if err := json.Unmarshal([]byte(firstLine), &got); err != nil {
		return got, fmt.Errorf("%s: %w", name, err)
	}
	for _, text := range wanted {
		if !strings.Contains(got.text, text) {
			return got, fmt.Errorf("%s gave no %q in %s", name, text, got.text)
		}
	}
	return got, nil
}

// helper is a shell's command that has this program play a part.
func helper(shell, part string) string {
	program := `"$` + programVariable + `"`
	switch shell {
	case "cmd":
		program = `"%` + programVariable + `%"`
	case "pwsh", "powershell":
		program = "& $env:" + programVariable
	}
	return program + " doctor --" + PartFlag + " " + part
}

func (t *test) session(ctx context.Context) (string, error) {
	created, err := t.call(ctx, "session_create", args{"name": sessionName})
	if err != nil {
		return "", err
	}
	t.shell = created.Shell
	command := args{"session_id": sessionName, "command": helper(t.shell, partPrint)}
	_, err = t.call(ctx, "session_execute", command, `"exit_code":1`, "\n"+printed)
	return t.shell + " gave a command's output and exit code.", err
}

func (t *test) prompt(ctx context.Context) (string, error) {
	command := args{"session_id": sessionName, "command": helper(t.shell, partAsk)}
	if _, err := t.call(ctx, "session_execute", command, "waiting_input", question); err != nil {
		return "", err
	}
	answer := args{"session_id": sessionName, "text": "Ann", "keys": []string{"enter"}}
	_, err := t.call(ctx, "session_send_input", answer, `"exit_code":0`, "Hello, Ann")
	return "A program's question was seen and answered.", err
}

func (t *test) edit(ctx context.Context) (string, error) {
	path := filepath.Join(t.project, "edited.txt")
	if err := os.WriteFile(path, []byte("one\r\ntwo\r\n"), 0o600); err != nil {
		return "", err
	}
	edits := []args{{"old": "one\ntwo", "new": "one\n二"}}
	if _, err := t.call(ctx, "file_edit", args{"path": "edited.txt", "edits": edits}); err != nil {
		return "", err
	}
	if _, err := t.call(ctx, "file_search", args{"pattern": "二"}, "edited.txt:2:"); err != nil {
		return "", err
	}
	return "A file was edited and searched, and kept its line ends.", wantContent(path, "one\r\n二\r\n")
}

func (t *test) undo(ctx context.Context) (string, error) {
	const content = "never committed\n"
	path := filepath.Join(t.project, "notes.txt")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		return "", err
	}
	command := "rm notes.txt"
	if t.shell == "cmd" {
		command = "del notes.txt"
	}
	removed, err := t.call(ctx, "execute_command", args{"command": command}, `"exit_code":0`, "undo_id")
	if err != nil {
		return "", err
	}
	if _, err := os.Lstat(path); err == nil {
		return "", fmt.Errorf("`%s` left the file", command)
	}
	if _, err := t.call(ctx, "undo", args{"undo_id": removed.UndoID}); err != nil {
		return "", err
	}
	return fmt.Sprintf("`%s` was undone.", command), wantContent(path, content)
}

func wantContent(path, want string) error {
	got, err := os.ReadFile(path)
	if err == nil && string(got) != want {
		return fmt.Errorf("the file holds %q, not %q", got, want)
	}
	return err
}

// policy tries what is refused outright, and so raises no dialog.
func (t *test) policy(ctx context.Context) (string, error) {
	_, err := t.call(ctx, "file_write", args{"path": t.home.Path("config.toml"), "content": "# a test\n"})
	if !fault.Is(err, fault.PolicyDenied) {
		return "", errors.Join(errors.New("a write to Deskrig's config was not refused"), err)
	}
	return "A write to Deskrig's config was refused.", nil
}

func (t *test) service(ctx context.Context) (string, error) {
	start := args{"name": "web", "command": helper(proc.Shell(t.env), partServe), "auto_port": true}
	started, err := t.call(ctx, "process_start", start, `"status":"ready"`, `"ports":[`)
	if err != nil {
		return "", err
	}
	address := net.JoinHostPort("127.0.0.1", strconv.Itoa(started.Ports[0]))
	if said, err := fetch(ctx, address); said != greeting {
		return "", errors.Join(fmt.Errorf("the service said %q", said), err)
	}
	if _, err := t.call(ctx, "process_stop", args{"name": "web"}); err != nil {
		return "", err
	}
	if said, _ := fetch(ctx, address); said == greeting {
		return "", errors.New("the service still answers after its stop")
	}
	return "A server got a port, answered and was stopped.", nil
}

func fetch(ctx context.Context, address string) (string, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	said, err := io.ReadAll(io.LimitReader(conn, 100))
	return string(said), err
}
