//go:build linux

package terminal

import (
	"context"
	"flag"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

// The seed is fixed, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	goleak.VerifyTestMain(m)
}

func open(t testing.TB, limits Limits) *Registry {
	r := New(t.TempDir(), limits, func() []string { return nil })
	r.Open(nil)
	t.Cleanup(r.Shutdown)
	return r
}

func create(t testing.TB, r *Registry, spec Spec) *Session {
	t.Helper()
	spec.Dir = t.TempDir()
	spec.Env = Environment(spawn.Env{"PATH=" + os.Getenv("PATH"), "HOME=" + spec.Dir})
	s, _, err := r.Create(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func execute(t testing.TB, s *Session, command string) string {
	t.Helper()
	run, err := s.Execute("test", command, 0)
	if err != nil {
		t.Fatal(err)
	}
	state := s.Await(t.Context(), run)
	page, _ := s.Read(state.Start, state.End, 1000)
	return page.Text
}

func awaitGone(t *testing.T, r *Registry, s *Session) {
	t.Helper()
	for limit := time.After(time.Minute); ; {
		changed := r.Changed()
		if _, err := r.Find("", s.ID); err != nil {
			return
		}
		select {
		case <-changed:
		case <-limit:
			t.Fatalf("%s is still there", s.ID)
		}
	}
}

// withoutProgram returns a session whose output the test supplies.
func withoutProgram() *Session {
	return &Session{console: &console{phase: running, text: newSessionText(nil)}, storage: storage{removed: true}}
}

func TestPagedReadsAddUpToOneRead(t *testing.T) {
	pieces := rapid.OneOf(
		rapid.SampledFrom([]string{"\n", "\r\n", "\r", "\b", "\x1b[31m", "\x1b[K", "\x1b[A",
			"\x1b[", "\x1b]0;title\a", "\xe4\xb8", "\xad", "🙂", "中文"}),
		rapid.String(),
	)
	rapid.Check(t, func(t *rapid.T) {
		s := withoutProgram()
		var paged string
		var offset int64
		page := func() {
			limit := rapid.IntRange(1, 40).Draw(t, "limit")
			end, _ := s.console.text.transcript.Publish(rapid.Bool().Draw(t, "settled"))
			got, err := s.Read(offset, end, limit)
			if err != nil || !utf8.ValidString(got.Text) || len(got.Text) > max(limit, utf8.UTFMax) || (got.Text == "" && offset < end) {
				t.Fatalf("a page of %d from %d to %d is %q, %v", limit, offset, end, got.Text, err)
			}
			paged, offset = paged+got.Text, got.End
		}
		for _, piece := range rapid.SliceOf(pieces).Draw(t, "output") {
			s.receive([]byte(piece))
			if rapid.Bool().Draw(t, "read") {
				page()
			}
		}
		end := s.console.text.transcript.Finish()
		for offset < end {
			page()
		}
		if whole, _ := s.Read(0, end, 1<<20); whole.Text != paged {
			t.Fatalf("the pages are %q, the whole %q", paged, whole.Text)
		}
	})
}

func TestOnlyAnIdleUnwatchedShellCloses(t *testing.T) {
	limits := DefaultLimits()
	limits.Idle, limits.Sweep = 2*time.Second, 20*time.Millisecond
	r := open(t, limits)
	busy := create(t, r, Spec{Kind: Shell})
	if _, err := busy.Execute("test", "sleep 600", 0); err != nil {
		t.Fatal(err)
	}
	watched := create(t, r, Spec{Kind: Shell})
	if _, _, err := (attachment{session: watched}).join(); err != nil {
		t.Fatal(err)
	}
	service := create(t, r, Spec{Kind: Service, Command: "sleep 600"})
	awaitGone(t, r, create(t, r, Spec{Kind: Shell}))
	if busy.Closed() || watched.Closed() || service.Closed() {
		t.Fatal("a session in use was closed")
	}
}

func TestOldestOutputGoesPastTheDiskCap(t *testing.T) {
	limits := DefaultLimits()
	limits.Disk, limits.Sweep = 250_000, 20*time.Millisecond
	r := open(t, limits)
	var sessions []*Session
	for range 3 {
		s := create(t, r, Spec{Kind: OneShot, Command: "yes | head -c 100000"})
		<-s.Done()
		sessions = append(sessions, s)
	}
	awaitGone(t, r, sessions[0])
	if sessions[1].Closed() || sessions[2].Closed() {
		t.Fatal("more was removed than the cap needs")
	}
}

func TestEndedSessionGoesPastItsAge(t *testing.T) {
	limits := DefaultLimits()
	limits.Age, limits.Sweep = 100*time.Millisecond, 20*time.Millisecond
	r := open(t, limits)
	live := create(t, r, Spec{Kind: Service, Command: "sleep 600"})
	awaitGone(t, r, create(t, r, Spec{Kind: Service, Command: "true"}))
	if live.Closed() {
		t.Fatal("a live session was closed")
	}
}

func TestHoldingFindsAProcessThatLeftEverythingBehind(t *testing.T) {
	r := open(t, DefaultLimits())
	other := create(t, r, Spec{Kind: Shell})
	s := create(t, r, Spec{Kind: Shell})
	pid, _ := strconv.Atoi(strings.TrimSpace(execute(t, s, `(setsid env -i sh -c 'echo $$; exec sleep 600 >&-' &) | head -n 1`)))
	ended := create(t, r, Spec{Kind: OneShot, Command: "true"})
	<-ended.Done()
	all := PIDsOf([]*Session{ended, s, other})
	if len(all[0]) > 0 || !slices.Contains(all[1], pid) || !slices.Equal(all[2], []int{other.PID()}) {
		t.Errorf("process %d of the second session is in %v", pid, all)
	}
	if r.Holding(pid) != s || r.Holding(os.Getpid()) != nil {
		t.Fatalf("process %d is held by %v", pid, r.Holding(pid))
	}
}

func TestDefinitionsFollowTheShell(t *testing.T) {
	r := open(t, DefaultLimits())
	functions := map[string]string{"bash": "f() { zap; }", "zsh": "f() { zap; }", "sh": "f() { zap; }", "fish": "function f; zap; end"}
	for shell, function := range functions {
		if _, err := spawn.Env(os.Environ()).LookPath("", shell); err != nil && os.Getenv("CI") == "" {
			continue
		}
		s := create(t, r, Spec{Kind: Shell, Shell: shell})
		execute(t, s, function)
		execute(t, s, `alias a="zap 'it'"`)
		execute(t, s, "true")
		if _, err := s.Send(t.Context(), Input{Text: "alias typed=zap\n"}); err != nil {
			t.Fatal(err)
		}
		for name, want := range map[string]string{"f": "zap", "a": "zap 'it'", "typed": "zap"} {
			if found, _ := s.Define(name); !strings.Contains(found.Text, want) {
				t.Errorf("%s: %s is %+v", shell, name, found)
			}
		}
		if found, ok := s.Define("cd"); ok {
			t.Errorf("%s: cd is %+v", shell, found)
		}
	}
}

// Like sudo, the program cannot be inspected, unless the test runs as root.
func TestPasswordPromptOfAnUndumpableProgram(t *testing.T) {
	if _, err := spawn.Env(os.Environ()).LookPath("", "python3"); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	s := create(t, open(t, DefaultLimits()), Spec{Kind: Program, Words: []string{"python3", "-c", `
import ctypes, getpass, time
ctypes.CDLL(None).prctl(4, 0)
print("working... ", end="", flush=True)
time.sleep(0.6)
exit(len(getpass.getpass()))`}})
	if state := s.Await(t.Context(), nil); state.Status != WaitingInput || !state.Secret {
		t.Fatalf("at the prompt the state is %+v", state)
	}
	if state, err := s.Send(t.Context(), Input{Text: "plum\n"}); err != nil || state.Status != Exited || s.ExitCode() != 4 {
		t.Fatalf("after the password the state is %+v, %v", state, err)
	}
}

func TestAttachEndsWithItsContext(t *testing.T) {
	s := create(t, open(t, DefaultLimits()), Spec{Kind: Service, Command: `printf '\033]52;c;aGk=\007\033[6nshown'; sleep 600`})
	keys, _ := io.Pipe()
	defer keys.Close()
	ctx, cancel := context.WithCancel(t.Context())
	var shown string
	err := s.Attach(ctx, struct {
		io.Reader
		io.Writer
	}{keys, writerFunc(func(output []byte) {
		shown += string(output)
		if strings.Contains(shown, "shown") {
			cancel()
		}
	})})
	cancel()
	if err != nil || strings.Contains(shown, "52;") || strings.Contains(shown, "6n") {
		t.Fatalf("a viewer got %q, %v", shown, err)
	}
}

func TestViewerThatComesBackGetsALongScrollback(t *testing.T) {
	s := create(t, open(t, DefaultLimits()), Spec{Kind: Shell})
	person := attachment{session: s}
	v, _, _ := person.join()
	person.leave(v)
	execute(t, s, "seq -f 'row %g of many' 9000")
	if _, past, _ := person.join(); !strings.Contains(string(past), "\nrow 1 of many\r") {
		t.Fatalf("the viewer starts with %.100q", past)
	}
}

type writerFunc func([]byte)

func (w writerFunc) Write(output []byte) (int, error) {
	w(output)
	return len(output), nil
}

func BenchmarkCommand(b *testing.B) {
	for _, command := range []string{"echo hi", "seq 1000000"} {
		for _, shell := range []string{"bash", "zsh", "fish", "sh"} {
			b.Run(shell+"/"+command, func(b *testing.B) {
				s := create(b, open(b, DefaultLimits()), Spec{Kind: Shell, Shell: shell})
				for b.Loop() {
					execute(b, s, command)
				}
			})
		}
		b.Run("one-shot/"+command, func(b *testing.B) {
			r := open(b, DefaultLimits())
			spec := Spec{Kind: OneShot, Command: command, Dir: b.TempDir(), Env: spawn.Env{"PATH=" + os.Getenv("PATH")}}
			for b.Loop() {
				s, _, _ := r.Create(b.Context(), spec)
				s.Await(b.Context(), nil)
				r.Close(s, 0)
			}
		})
	}
}

// BenchmarkFlood is a session's own share of a flood, without the kernel's.
func BenchmarkFlood(b *testing.B) {
	for name, line := range map[string]string{
		"numbers":  "1234567\n",
		"colours":  "\x1b[32m   Compiling\x1b[0m some-crate v1.2.3 (/home/user/src/some-crate) 中文\n",
		"progress": strings.Repeat("\r\x1b[K\x1b[1mBuilding\x1b[0m [=======>            ] 42/128: some-crate", 10) + "\n",
	} {
		for _, kind := range []Kind{OneShot, Program} {
			b.Run(name+"/"+string(kind), func(b *testing.B) {
				s := withoutProgram()
				output := []byte(strings.Repeat(line, 60_000/len(line)))
				if kind == Program {
					s.console.display = newDisplay(DefaultCols, DefaultRows, nil)
					output = withReturns(string(output))
				}
				b.SetBytes(int64(len(output)))
				for b.Loop() {
					s.receive(output)
					s.console.text.log.Retract(0)
				}
			})
		}
	}
}
