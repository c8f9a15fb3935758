package guard

import (
	"context"

	"github.com/deskrig/deskrig/internal/guard/consent"
	"github.com/deskrig/deskrig/internal/tool"
)

func consentList(broker *consent.Broker) tool.Tool {
	return tool.Define(tool.Spec[noInput]{
		Name:        "consent_list",
		Description: "List the questions that wait for a person, oldest first.",
		ReadOnly:    true,
		Effects:     personOnly[noInput](),
		Run: func(context.Context, *tool.Caller, *noInput) (tool.Result, error) {
			return tool.Fields(map[string]any{"questions": broker.Questions()}), nil
		},
	})
}

type answerInput struct {
	ID     string `json:"id" required:"true"`
	Choice string `json:"choice" required:"true" enum:"once,task,folder,no"`
}

func consentAnswer(broker *consent.Broker) tool.Tool {
	return tool.Define(tool.Spec[answerInput]{
		Name:        "consent_answer",
		Description: "Answer a question. The first answer, from any channel, stands.",
		Effects:     personOnly[answerInput](),
		Run: func(_ context.Context, _ *tool.Caller, in *answerInput) (tool.Result, error) {
			return tool.Result{}, broker.Answer(in.ID, in.Choice)
		},
	})
}
