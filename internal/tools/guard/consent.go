package guard

import (
	"context"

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

func consentAnswer(broker *consent.Broker) tool.Tool {
	return tool.Define(tool.Spec[AnswerInput, tool.None]{
		Name:        Answer,
		Description: "Answer a question. The first answer, from any channel, stands.",
		Effects:     tool.PersonOnly[AnswerInput],
		Run: func(_ context.Context, _ *tool.Caller, in *AnswerInput) (*tool.None, error) {
			return nil, broker.Answer(in.ID, in.Choice)
		},
	})
}
