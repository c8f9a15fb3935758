// Helper stands in for the programs that Wine lacks.
package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"
)

func main() {
	if filepath.Base(os.Args[0]) == "node.exe" {
		fmt.Printf("%q\n", os.Args[1:])
		return
	}
	// Unlike Windows, Wine 8 gives the first program on a pseudo-console no handles.
	if _, err := os.Stdout.Stat(); err != nil {
		os.Stdin, _ = os.OpenFile("CONIN$", os.O_RDWR, 0)
		os.Stdout, _ = os.OpenFile("CONOUT$", os.O_RDWR, 0)
	}
	switch args := os.Args[2:]; os.Args[1] {
	case "args":
		fmt.Printf("%q\n", args)
	case "exit":
		code, _ := strconv.Atoi(args[0])
		os.Exit(code)
	case "orphan":
		_ = exec.Command(os.Args[0], "serve", args[0]).Start()
	case "serve":
		listener, _ := net.Listen("tcp", "127.0.0.1:0")
		_ = os.WriteFile(args[0], fmt.Append(nil, listener.Addr().(*net.TCPAddr).Port), 0o600)
		fmt.Println("serving")
		time.Sleep(5 * time.Minute)
	default: // cmd's own arguments
		cmd := exec.Command(os.Getenv("ComSpec"), os.Args[1:]...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stdout
		_ = cmd.Run()
		os.Exit(cmd.ProcessState.ExitCode())
	}
}
