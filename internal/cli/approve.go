package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/guard/consent"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/guard"
)

func approveCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "approve",
		Short: "Show the questions that wait for you, and answer them",
		Long: "Show the questions that wait for you, and at a terminal answer them one by one.\n" +
			"A call that failed because nobody could be asked runs when the agent repeats it.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			open, err := guard.ListQuestions.Call(cmd.Context(), a.tools(), tool.None{})
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(open)
			case len(open.Questions) == 0:
				fmt.Println("No question is open.")
				return nil
			case term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd())):
				return answerQuestions(cmd.Context(), a.tools(), open.Questions)
			}
			for _, q := range open.Questions {
				printQuestion(q)
			}
			fmt.Println("To answer, run deskrig approve at a terminal.")
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, and ask nothing")
	return cmd
}

func printQuestion(q consent.Question) {
	fmt.Printf("── %s\n%s\n\n", printable(q.Project), printable(q.Text))
}

// answerQuestions goes on to those that are asked meanwhile, such as the second of two.
func answerQuestions(ctx context.Context, conn tool.Conn, questions []consent.Question) error {
	input := bufio.NewReader(os.Stdin)
	shown := map[string]bool{}
	for {
		next := slices.IndexFunc(questions, func(q consent.Question) bool { return !shown[q.ID] })
		if next < 0 {
			return nil
		}
		q := questions[next]
		shown[q.ID] = true
		printQuestion(q)
		choice, err := readChoice(ctx, input, q.Choices)
		if errors.Is(err, io.EOF) {
			fmt.Println()
			return nil
		}
		if err == nil {
			err = deliverChoice(ctx, conn, q, choice)
		}
		if err != nil {
			return err
		}
		open, err := guard.ListQuestions.Call(ctx, conn, tool.None{})
		if err != nil {
			return err
		}
		questions = open.Questions
	}
}

// readChoice returns "" for a question that is left open.
func readChoice(ctx context.Context, input *bufio.Reader, choices []string) (string, error) {
	for {
		fmt.Printf("Allow? %s, or Enter to leave it open: ", strings.Join(choices, ", "))
		line, err := readLine(ctx, input)
		word := strings.ToLower(strings.TrimSpace(line))
		if err != nil || word == "" {
			return "", err
		}
		if word == "y" || word == "yes" {
			return choices[0], nil // the narrowest
		}
		if i := slices.IndexFunc(choices, func(choice string) bool { return strings.HasPrefix(choice, word) }); i >= 0 {
			return choices[i], nil
		}
	}
}

// readLine gives up at Ctrl-C. The program then ends, and the read with it.
func readLine(ctx context.Context, input *bufio.Reader) (line string, err error) {
	type result struct {
		line string
		err  error
	}
	read := make(chan result, 1)
	go func() {
		line, err := input.ReadString('\n')
		read <- result{line, err}
	}()
	select {
	case got := <-read:
		return got.line, got.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func deliverChoice(ctx context.Context, conn tool.Conn, q consent.Question, choice string) error {
	if choice == "" {
		fmt.Print("Left open.\n\n")
		return nil
	}
	answered, err := guard.Answer.Call(ctx, conn, guard.AnswerInput{ID: q.ID, Choice: choice})
	switch {
	case fault.Is(err, fault.NotFound):
		fmt.Printf("%v\n\n", err)
	case err != nil:
		return err
	case choice == tool.Refuse:
		fmt.Print("Refused.\n\n")
	case answered.Kept:
		fmt.Printf("Allowed. The call has ended, so have %s repeat it within five minutes.\n\n", q.Client)
	default:
		fmt.Print("Allowed.\n\n")
	}
	return nil
}
