// Command deskrig-speech runs speech models and sound devices for the Deskrig
// daemon, which starts it. It is a program of its own because it loads native
// libraries, and a corrupt model can abort the process.
package main

import (
	"fmt"
	"os"

	"github.com/deskrig/deskrig/internal/companion/speech"
	"github.com/deskrig/deskrig/internal/companion/voice/wire"
)

func main() {
	if len(os.Args) != 2 || os.Args[1] != wire.Version {
		fmt.Fprintln(os.Stderr, "deskrig-speech is started by the deskrig of the same version; install the two together, and try `deskrig say hello`")
		os.Exit(2)
	}
	conn := wire.NewConn(os.Stdin, os.Stdout)
	// The PulseAudio client prints the commands that it does not know.
	os.Stdout = os.Stderr
	speech.Serve(conn)
}
