package browser

import (
	"os"
	"sync"
	"testing"

	"github.com/go-rod/rod/lib/input"
)

// program is a running browser.
type program interface {
	// open makes a tab that may load only from origin, and complains of whatever goes wrong in it.
	open(origin string, complain func(format string, args ...any)) (tab, error)
	close()
}

// tab is what Page needs of a browser.
type tab interface {
	navigate(address string) error
	resize(width, height int) error
	screenshot() ([]byte, error)

	// evaluate waits for an expression's promise of a string.
	evaluate(expression string) (string, error)

	move(to Point) error
	button(down bool, nth int) error
	keys([]stroke) error
	compose(spelling, text string) error
	close()
}

type stroke struct {
	key  input.Key
	down bool
}

// Firefox reports whether the tests run in Firefox.
func Firefox() bool { return os.Getenv("DESKRIG_TEST_BROWSER") == "firefox" }

// ChromiumOnly leaves a test to the run in Chromium.
func ChromiumOnly(t testing.TB, why string) {
	if Firefox() {
		t.Skip("it runs in Chromium only: " + why)
	}
}

// spare holds the browsers that tests have given back. Each serves one page at a
// time, since only one of a browser's windows has the focus.
var spare struct {
	sync.Mutex
	kept     bool
	programs []program
}

// Reuse keeps browsers running from test to test, until stop is called.
func Reuse() (stop func()) {
	spare.kept = true
	return func() {
		for _, p := range spare.programs {
			p.close()
		}
	}
}

func borrow(t testing.TB) program {
	p := takeSpare()
	switch {
	case p != nil:
	case Firefox():
		p = startFirefox(t)
	default:
		p = startChromium(t, nil)
	}
	t.Cleanup(func() {
		spare.Lock()
		defer spare.Unlock()
		if spare.kept && !t.Failed() {
			spare.programs = append(spare.programs, p)
		} else {
			p.close()
		}
	})
	return p
}

func takeSpare() program {
	spare.Lock()
	defer spare.Unlock()
	if len(spare.programs) == 0 {
		return nil
	}
	p := spare.programs[0]
	spare.programs = spare.programs[1:]
	return p
}
