package connect

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/base/splice"
)

const (
	// longCall lets one call wait out an install, with time left to answer.
	longCall = 610 * time.Second
	// fixedCall is what the strictest clients without a setting allow.
	fixedCall = time.Minute
)

// Options are a person's choices for an entry. What they leave open stays as
// an existing entry has it.
type Options struct {
	// Program is the absolute path of deskrig.
	Program string
	// Tools replaces the entry's toolsets and tools; AddTools adds to them.
	Tools    []string
	AddTools []string
	// Sandbox asks for the sandbox even if the client has none of its own.
	Sandbox bool
}

// Entry is how a client starts Deskrig.
type Entry struct {
	Program string
	Args    []string
	// Fields is the entry in the client's own spelling, for json.Marshal or
	// splice.InlineTOML.
	Fields splice.Object
}

// Entry returns the entry for a client that has none yet.
func (c Client) Entry(p Place, options Options) Entry { return c.merge(p, options, nil) }

// merge returns the fields that Deskrig sets, given the entry that is there.
// It keeps what a person chose, and so never drops a restriction.
func (c Client) merge(p Place, options Options, old map[string]any) Entry {
	_, args := c.words(old)
	args = serving(args)
	if flagValue(args, "--client") == "" {
		args = withFlag(args, "--client", c.Name)
	}

	timeout := fixedCall
	chosen, err := strconv.ParseFloat(fmt.Sprint(old[c.timeoutKey]), 64)
	keepTimeout := c.timeoutKey != "" && err == nil && chosen*c.timeoutUnit.Seconds() >= 2
	if keepTimeout {
		timeout = time.Duration(min(chosen*c.timeoutUnit.Seconds(), 24*60*60) * float64(time.Second))
	} else if c.timeoutKey != "" {
		timeout = longCall
	}
	longest := (timeout - min(timeout/6, 10*time.Second)).Truncate(time.Second)
	if wait, err := time.ParseDuration(flagValue(args, "--max-wait")); err != nil || (wait > longest && c.timeoutKey != "") {
		args = withFlag(args, "--max-wait", fmt.Sprintf("%.0fs", longest.Seconds()))
	}

	if (options.Sandbox || c.Sandboxes(p)) && !decidesSandbox(args) {
		args = append(args, "--sandbox")
	}
	if options.Tools != nil || options.AddTools != nil {
		tools := options.Tools
		if tools == nil {
			tools = toolsOf(args)
		}
		args = withFlag(args, "--tools", strings.Join(union(tools, options.AddTools), ","))
	}

	var fields splice.Object
	add := func(key string, value any) { fields = append(fields, splice.Member{Key: key, Value: value}) }
	if c.kind != "" {
		add("type", c.kind)
	}
	if c.oneList {
		add("command", append([]string{options.Program}, args...))
	} else {
		add("command", options.Program)
		add("args", args)
	}
	if env := c.environment(p, old); env != nil {
		add(c.envKey, env)
	}
	// Codex also takes tables in this list; a list with one is left alone.
	if listed, _ := old["env_vars"].([]any); c.forward != nil && len(stringsOf(listed)) == len(listed) {
		add("env_vars", union(stringsOf(listed), c.forward))
	}
	if c.timeoutKey != "" && !keepTimeout {
		add(c.timeoutKey, int64(timeout/c.timeoutUnit))
	}
	return Entry{Program: options.Program, Args: args, Fields: fields}
}

func (c Client) environment(p Place, old map[string]any) (env splice.Object) {
	// An app started from a dock does not have the shell's variables.
	if p.Env.Get("DESKRIG_HOME") != "" {
		env = append(env, splice.Member{Key: "DESKRIG_HOME", Value: p.folder("DESKRIG_HOME", "")})
	}
	chosen, _ := old[c.envKey].(map[string]any)
	for _, name := range c.expand {
		if chosen[name] == nil && p.OS != "windows" {
			env = append(env, splice.Member{Key: name, Value: "${" + name + "}"})
		}
	}
	return env
}

// Sandboxes reports whether the client confines the commands it runs itself.
func (c Client) Sandboxes(p Place) bool { return c.sandboxes != nil && c.sandboxes(p) }

// words returns what an entry starts.
func (c Client) words(entry map[string]any) (program string, args []string) {
	if list := stringsOf(entry["command"]); len(list) > 0 {
		return list[0], list[1:]
	}
	program, _ = entry["command"].(string)
	return program, stringsOf(entry["args"])
}

// serving returns the arguments of `deskrig mcp` with an entry's flags.
func serving(args []string) []string {
	flags := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "--mcp" || arg == "--stdio" })
	if len(flags) > 0 && flags[0] == "mcp" {
		return flags
	}
	return append([]string{"mcp"}, flags...)
}

// custom reports whether a person made the entry reach Deskrig another way:
// over HTTP, through a program such as ssh or a script of their own, or by a
// path that the client expands. Rewriting it would undo that.
func (c Client) custom(p Place, entry map[string]any) bool {
	program, args := c.words(entry)
	name := strings.TrimSuffix(strings.ToLower(filepath.Base(program)), ".exe")
	switch {
	case entry["url"] != nil || entry["httpUrl"] != nil || entry["serverUrl"] != nil, strings.ContainsAny(program, "${"):
		return true
	case len(args) > 0 && args[0] != "mcp" && args[0] != "--mcp" && (!strings.HasPrefix(name, EntryName) || !strings.HasPrefix(args[0], "--")):
		return true
	case program == "" || name == EntryName:
		return false
	}
	// A copy under another name is this very program, or has gone.
	path, err := p.Env.LookPath(p.Project, program)
	self, _ := os.Executable()
	return err == nil && !sameFile(path, self)
}

// decidesSandbox reports whether the arguments decide on the sandbox. A person who
// wrote --sandbox=false has.
func decidesSandbox(args []string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--sandbox") })
}

func (c Client) disabled(p Place, entry map[string]any) bool {
	return entry["enabled"] == false || entry["disabled"] == true || c.shuns != nil && c.shuns(p)
}

func stringsOf(value any) []string {
	list, _ := value.([]any)
	var out []string
	for _, item := range list {
		if text, ok := item.(string); ok {
			out = append(out, text)
		}
	}
	return out
}

func union(lists ...[]string) []string {
	var out []string
	for _, item := range slices.Concat(lists...) {
		if !slices.Contains(out, item) {
			out = append(out, item)
		}
	}
	return out
}

// flagValues returns each value given as "--name value" or "--name=value",
// and the other arguments.
func flagValues(args []string, name string) (values, rest []string) {
	for i := 0; i < len(args); i++ {
		if value, ok := strings.CutPrefix(args[i], name+"="); ok {
			values = append(values, value)
		} else if args[i] != name {
			rest = append(rest, args[i])
		} else if i++; i < len(args) {
			values = append(values, args[i])
		}
	}
	return values, rest
}

func flagValue(args []string, name string) string {
	values, _ := flagValues(args, name)
	return strings.Join(values, ",")
}

func withFlag(args []string, name, value string) []string {
	if flagValue(args, name) == value {
		return args
	}
	_, rest := flagValues(args, name)
	return append(rest, name, value)
}

func toolsOf(args []string) []string {
	return strings.Split(cmp.Or(flagValue(args, "--tools"), "default"), ",")
}

// Program returns the path under which clients should start this program. It
// prefers the name on PATH, since package managers link that to a file whose
// own path changes with every upgrade.
func Program(env spawn.Env) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", fault.From(err)
	}
	if path, err := env.LookPath("", EntryName); err == nil && sameFile(path, self) {
		return path, nil
	}
	if strings.Contains(filepath.ToSlash(self), "/go-build") {
		return "", fault.New(fault.Unavailable, "%s is a temporary build, which clients would soon not find. Run `go install ./cmd/deskrig`, then `deskrig connect`.", self)
	}
	return self, nil
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
