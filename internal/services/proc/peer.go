package proc

import (
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// Peer is a service's port, as the other units of its stack know it.
type Peer struct {
	Name string

	// Port is the one that it has. Preferred is the one written down, or 0; they
	// differ only with Auto.
	Port, Preferred int
	Auto            bool

	// Private says that the service does not listen there, so no other is told of it.
	Private bool

	// Scheme starts its URL.
	Scheme string
}

// Moved reports whether it has another port than the one written down.
func (p Peer) Moved() bool { return p.Preferred != 0 && p.Port != p.Preferred }

// URLVariable names the variable that holds its address, such as API_URL.
func (p Peer) URLVariable() string { return p.variable("URL") }

// PortVariable names the variable that holds its port, such as API_PORT.
func (p Peer) PortVariable() string { return p.variable("PORT") }

func (p Peer) variable(suffix string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToUpper(r)
		}
		return '_'
	}, p.Name) + "_" + suffix
}

// urlOf says localhost, since a server may have bound either 127.0.0.1 or ::1.
func urlOf(scheme string, port int) string { return scheme + "://localhost:" + strconv.Itoa(port) }

func findPeer(peers []Peer, name string) (Peer, bool) {
	at := slices.IndexFunc(peers, func(p Peer) bool { return p.Name == name })
	if at < 0 {
		return Peer{}, false
	}
	return peers[at], true
}

func variablesOf(peers []Peer) map[string]string {
	variables := make(map[string]string, 2*len(peers)+1)
	for _, p := range peers {
		if !p.Private {
			variables[p.PortVariable()] = strconv.Itoa(p.Port)
			variables[p.URLVariable()] = urlOf(p.Scheme, p.Port)
		}
	}
	return variables
}

// inReadyURL gives the service's own check its port. With Auto, a check on a
// second port, such as one for metrics, stays as it is.
func (p Peer) inReadyURL(text string) string {
	text = withPortNumber(text, p.Port)
	address, err := url.Parse(text)
	if text == "" || err != nil || !p.Auto || (address.Port() != "" && address.Port() != strconv.Itoa(p.Preferred)) {
		return text
	}
	address.Host = strings.TrimSuffix(address.Host, ":"+address.Port()) + ":" + strconv.Itoa(p.Port)
	return address.String()
}

func withPortNumber(text string, port int) string {
	return expandOnly(text, map[string]string{"PORT": strconv.Itoa(port)})
}

var (
	reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\w+|\$\{\w+\}`) })

	localAddress = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(\blocalhost|\b127\.0\.0\.1|\b0\.0\.0\.0|\[::1\]):(\d+)`)
	})
)

// expandOnly replaces $NAME and ${NAME} for these variables. Any other $ is text.
func expandOnly(text string, variables map[string]string) string {
	if !strings.Contains(text, "$") {
		return text
	}
	return reference().ReplaceAllStringFunc(text, func(found string) string {
		if value, known := variables[strings.Trim(found, "${}")]; known {
			return value
		}
		return found
	})
}

// follow returns a variable's value with the ports that the stack really has. If api
// wanted 8000 and got 21417:
//
//	VITE_BACKEND=http://localhost:8000/v1    http://localhost:21417/v1
//	BACKEND_PORT=8000                        21417
//	API_URL=http://127.0.0.1:9999            http://127.0.0.1:21417, going by its name
//	TIMEOUT=8000                             8000
func follow(peers []Peer, name, value string) string {
	isPort := name == "PORT" || strings.HasSuffix(name, "_PORT")
	anyChosen := slices.ContainsFunc(peers, func(p Peer) bool { return p.Port != p.Preferred })
	if !anyChosen || (!isPort && !strings.Contains(value, ":")) {
		return value
	}
	named := slices.IndexFunc(peers, func(p Peer) bool {
		return p.Port != p.Preferred && !p.Private && (name == p.PortVariable() || name == p.URLVariable())
	})
	newPort := func(old string) string {
		if named >= 0 {
			return strconv.Itoa(peers[named].Port)
		}
		for _, p := range peers {
			if p.Moved() && !p.Private && old == strconv.Itoa(p.Preferred) {
				return strconv.Itoa(p.Port)
			}
		}
		return old
	}
	if isPort {
		return newPort(value)
	}
	return localAddress().ReplaceAllStringFunc(value, func(address string) string {
		colon := strings.LastIndexByte(address, ':')
		return address[:colon+1] + newPort(address[colon+1:])
	})
}
