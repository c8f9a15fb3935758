package remote

import (
	"maps"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/tool"
)

const here = config.ThisHost

// destination is where a call goes. Its fields are the arguments that say so.
type destination struct {
	Host  string   `json:"host"`
	Hosts []string `json:"hosts"`
}

var destinationSchema = tool.SchemaFor[destination]()

// address takes a call's destination out of its arguments, and the host's name
// off its ids. A call that takes back a change, and names no id, goes to the
// host of the caller's last change.
func address(t *tool.Tool, args tool.Args, lastChanged func() string) (destination, error) {
	var to destination
	if err := to.take(t, args); err != nil {
		return to, err
	}
	hasID := false
	for _, argument := range t.Schema.Named(tool.IsID) {
		id, _ := args[argument].(string)
		hasID = hasID || id != ""
		host, bare, carriesHost := strings.Cut(id, ":")
		if !carriesHost {
			continue
		}
		if to.Host != "" && to.Host != host {
			return to, fault.New(fault.InvalidArgument, "%.80s is not on %.80s. Leave out host: the id carries its own.", id, to.Host)
		}
		to.Host = host
		args[argument] = bare
	}
	if t.TakesBack && !hasID && to.Host == "" {
		to.Host = lastChanged()
	}
	return to, nil
}

// take moves the arguments that name hosts out of args.
func (to *destination) take(t *tool.Tool, args tool.Args) error {
	given := tool.Args{}
	if host, isGiven := args["host"]; isGiven && t.Schema.Properties["host"] == nil {
		given["host"] = host
		delete(args, "host")
	}
	if hosts, isGiven := args["hosts"]; isGiven && t.FanOut != nil {
		given["hosts"] = hosts
		delete(args, "hosts")
	}
	if len(given) == 0 {
		return nil
	}
	_, err := destinationSchema.Bind(given, to)
	return err
}

// resolve checks the names, and expands "*".
func (to *destination) resolve(cfg *config.Config) error {
	if len(to.Hosts) > 0 && to.Host != "" {
		return fault.New(fault.InvalidArgument, `Give "host" or "hosts", not both.`)
	}
	if to.Hosts != nil && len(to.Hosts) == 0 && to.Host == "" {
		return fault.New(fault.InvalidArgument, `Argument "hosts" is empty. Name a host, or leave it out to run here.`)
	}
	asked := to.Hosts
	to.Hosts = nil
	for _, name := range asked {
		expanded := []string{name}
		if name == "*" {
			expanded = slices.Sorted(maps.Keys(cfg.Hosts))
		} else if !configured(name, cfg) {
			return unknownHost(name, cfg)
		}
		for _, name := range expanded {
			if !slices.Contains(to.Hosts, name) {
				to.Hosts = append(to.Hosts, name)
			}
		}
	}
	if len(asked) > 0 && to.Hosts == nil {
		return unknownHost("*", cfg)
	}
	if to.Host == "" {
		to.Host = here
	}
	if !configured(to.Host, cfg) {
		return unknownHost(to.Host, cfg)
	}
	return nil
}

func configured(name string, cfg *config.Config) bool {
	_, ok := cfg.Hosts[name]
	return ok || name == here
}

// names lists the hosts for a description, within a bound.
func names(cfg *config.Config) string {
	all := slices.Sorted(maps.Keys(cfg.Hosts))
	if len(all) > 100 {
		all = append(all[:100], "and more")
	}
	return strings.Join(all, ", ")
}
