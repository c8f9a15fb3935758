package guard

import (
	"context"

	"github.com/deskrig/deskrig/internal/guard/audit"
	"github.com/deskrig/deskrig/internal/guard/consent"
	"github.com/deskrig/deskrig/internal/tool"
)

// Questions is the result of consent_list.
type Questions struct {
	Questions []consent.Question `json:"questions"`
}

func consentList(broker *consent.Broker) tool.Tool {
	return tool.Define(tool.Spec[tool.None, Questions]{
		Name:        ListQuestions,
		Description: "List the questions that wait for a person, oldest first.",
		ReadOnly:    true,
		Effects:     tool.PersonOnly[tool.None],
		Run: func(context.Context, *tool.Caller, *tool.None) (*Questions, error) {
			return &Questions{broker.Questions()}, nil
		},
	})
}

// AnswerInput is the arguments of consent_answer.
type AnswerInput struct {
	ID     string `json:"id" required:"true"`
	Choice string `json:"choice" required:"true" enum:"once,task,folder,no"`
}

// Answered is the result of consent_answer.
type Answered struct {
	// Kept says that no call waits for the answer: it holds for a repeat.
	Kept bool `json:"kept,omitempty"`
}

func consentAnswer(broker *consent.Broker, log *audit.Log) tool.Tool {
	return tool.Define(tool.Spec[AnswerInput, Answered]{
		Name:        Answer,
		Description: "Answer a question. The first answer, from any channel, stands.",
		Effects:     tool.PersonOnly[AnswerInput],
		Run: func(_ context.Context, c *tool.Caller, in *AnswerInput) (*Answered, error) {
			q, choice, err := broker.Answer(in.ID, in.Choice)
			if q.Kept {
				// Other answers are on the line of the call that waited. It holds even if this cannot be written.
				_ = log.Record(&audit.Entry{
					Client: c.Name(), Via: string(c.Via), Project: q.Project, Tool: string(Answer), Consent: choice,
					Arguments: audit.Redact(tool.Args{"client": q.Client, "tool": q.Tool}, audit.Redaction{Length: audit.OtherLength}),
					End:       audit.End{Outcome: audit.OK},
				})
			}
			return &Answered{Kept: q.Kept}, err
		},
	})
}
