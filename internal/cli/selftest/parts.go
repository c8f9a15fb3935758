package selftest

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
)

// PartFlag is the hidden flag of `deskrig doctor` that calls Play.
const PartFlag = "self-test-part"

const (
	partPrint = "print"
	partAsk   = "ask"
	partServe = "serve"

	printed  = "plum, café, 你好"
	question = "Your name?"
	greeting = "ready to serve"
)

// Play is the programs that the test runs, since no others are on every system.
// It returns the exit code.
func Play(ctx context.Context, part string) int {
	switch part {
	case partPrint:
		fmt.Println(printed)
	case partAsk:
		fmt.Print(question + " ")
		name, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		fmt.Printf("Hello, %s\n", strings.TrimSpace(name))
		return 0
	case partServe:
		if err := serve(ctx); ctx.Err() == nil {
			fmt.Println(err)
			return 1
		}
		return 0
	}
	return 1
}

func serve(ctx context.Context) error {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", os.Getenv("PORT")))
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		_, _ = io.WriteString(conn, greeting) // a check of the port does not read
		conn.Close()
	}
}
