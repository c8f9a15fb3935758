package remote

import (
	"bytes"
	stdjson "encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/segmentio/encoding/json"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/rawjson"
	"github.com/deskrig/deskrig/internal/tool"
)

// here names this machine among hosts.
const here = "local"

// idFields carry their host, as in "build:sess_4f2a".
var idFields = []string{"session_id", "undo_id", "plan_id"}

// destination is where a call goes, and its arguments as they are to arrive.
type destination struct {
	host  string
	hosts []string
	args  []byte
}

// address reads a call's destination as the tool reads its arguments. An undo
// that names none goes to the host of the caller's last change.
func address(info tool.Info, args []byte, lastChanged func() string) (destination, error) {
	to := destination{args: args}
	members, _ := rawjson.Members(args) // the pipeline says what is wrong
	given, edited := len(members), false
	if info.Schema.Properties["host"] == nil {
		if err := take(members, "host", &to.host); err != nil {
			return to, fault.New(fault.InvalidArgument, `Argument "host" must be a string.`)
		}
	}
	if info.Name == fanOutTool || info.Name == listTool {
		if err := take(members, "hosts", &to.hosts); err != nil {
			return to, fault.New(fault.InvalidArgument, `Argument "hosts" must be an array of names.`)
		}
	}
	for _, field := range idFields {
		id, _ := rawjson.Unquote(members[field])
		if info.Name == undoTool && field == "undo_id" && id == "" && to.host == "" {
			to.host = lastChanged()
		}
		name, bare, carries := strings.Cut(id, ":")
		if !carries {
			continue
		}
		if to.host != "" && to.host != name {
			return to, fault.New(fault.InvalidArgument, "%.80s is not on %.80s. Leave out host: the id carries its own.", id, to.host)
		}
		to.host, members[field], edited = name, json.AppendEscape(nil, bare, 0), true
	}
	if edited || len(members) < given {
		to.args = object(members)
	}
	return to, nil
}

// object is the inverse of rawjson.Members.
func object(members map[string][]byte) []byte {
	text := []byte{'{'}
	for i, name := range slices.Sorted(maps.Keys(members)) {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(append(json.AppendEscape(text, name, 0), ':'), members[name]...)
	}
	return append(text, '}')
}

// resolve checks the names, and expands "*".
func (to *destination) resolve(cfg *config.Config) error {
	if len(to.hosts) > 0 && to.host != "" {
		return fault.New(fault.InvalidArgument, `Give "host" or "hosts", not both.`)
	}
	if to.hosts != nil && len(to.hosts) == 0 && to.host == "" {
		return fault.New(fault.InvalidArgument, `Argument "hosts" is empty. Name a host, or leave it out to run here.`)
	}
	asked := to.hosts
	to.hosts = nil
	for _, name := range asked {
		expanded := []string{name}
		if name == "*" {
			expanded = slices.Sorted(maps.Keys(cfg.Hosts))
		} else if !configured(name, cfg) {
			return unknownHost(name, cfg)
		}
		for _, name := range expanded {
			if !slices.Contains(to.hosts, name) {
				to.hosts = append(to.hosts, name)
			}
		}
	}
	if len(asked) > 0 && to.hosts == nil {
		return unknownHost("*", cfg)
	}
	if to.host == "" {
		to.host = here
	}
	if !configured(to.host, cfg) {
		return unknownHost(to.host, cfg)
	}
	return nil
}

func configured(name string, cfg *config.Config) bool {
	_, ok := cfg.Hosts[name]
	return ok || name == here
}

func take(members map[string][]byte, name string, into any) error {
	raw, given := members[name]
	if !given {
		return nil
	}
	delete(members, name)
	return stdjson.Unmarshal(raw, into)
}

// stamp puts the host's name on a reply and on the ids in it. Inside a JSON
// string a quote is escaped, so the pattern matches only real members.
func stamp(reply *tool.Reply, name string) {
	for _, field := range idFields {
		member := `"` + field + `":"`
		reply.Head = bytes.ReplaceAll(reply.Head, []byte(member), []byte(member+name+":"))
		reply.Head = bytes.ReplaceAll(reply.Head, []byte(member+name+`:"`), []byte(member+`"`))
	}
	_ = reply.AddFields(map[string]string{"host": name})
}

// names lists the hosts for a description, within a bound.
func names(cfg *config.Config) string {
	all := slices.Sorted(maps.Keys(cfg.Hosts))
	if len(all) > 100 {
		all = append(all[:100], "and more")
	}
	return strings.Join(all, ", ")
}
