package mcp

import (
	"context"
	"errors"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/tool"
)

const consentInput = "consent"

// callWithConsent makes a call, putting any question to the client's person.
// On the stateless revision it returns the question, and the client repeats
// the call with the answer.
func (f *front) callWithConsent(ctx context.Context, mcp *sdk.CallToolRequest) (tool.Reply, *callResult) {
	request := tool.Request{Tool: mcp.Params.Name, Args: mcp.Params.Arguments, CanAsk: showsForms(mcp.ClientCapabilities())}
	if result, ok := mcp.Params.InputResponses[consentInput].(*sdk.ElicitResult); ok {
		request.Answer = &tool.Answer{ID: mcp.Params.RequestState, Choice: choiceIn(result)}
	}
	conn := f.caller.conn()
	if request.Answer != nil && request.Answer.Choice == "" {
		conn.Call(ctx, tool.Request{Answer: request.Answer}) // says that the dialog is gone
	}
	reply := conn.Call(ctx, request)
	if reply.Question == nil {
		return reply, nil
	}
	if mcp.ProtocolVersion() >= stateless {
		return reply, needInput(consentInput, form(reply.Question), reply.Question.ID)
	}
	ctx, cancel := context.WithTimeout(ctx, f.caller.claim().LongestWait())
	defer cancel()
	id := reply.Question.ID
	// The daemon sees a cancellation only while the call is with it.
	defer func() {
		if errors.Is(ctx.Err(), context.Canceled) {
			f.closeDialog(id)
			conn.Call(context.WithoutCancel(ctx), tool.Request{Answer: &tool.Answer{ID: id, Withdraw: true}})
		}
	}()
	for reply.Question != nil && ctx.Err() == nil {
		id = reply.Question.ID
		f.showDialog(ctx, mcp.Session, conn, reply.Question)
		request.Answer = &tool.Answer{ID: id}
		reply = conn.Call(ctx, request)
		// While the question is open its dialog stays, for the retry to use.
		if !fault.Is(reply.Err(), fault.ConsentPending) || reply.Question != nil {
			f.closeDialog(id)
		}
	}
	return reply, nil
}

// showDialog opens the client's dialog, unless it is open already, and
// delivers the answer whenever it comes.
func (f *front) showDialog(ctx context.Context, session *sdk.ServerSession, conn tool.Conn, question *tool.Question) {
	ctx = context.WithoutCancel(ctx)
	open, closeDialog := context.WithDeadline(ctx, question.Expires)
	if _, shown := f.dialogs.LoadOrStore(question.ID, closeDialog); shown {
		closeDialog()
		return
	}
	go func() {
		defer f.closeDialog(question.ID)
		answer := tool.Answer{ID: question.ID}
		if result, err := session.Elicit(open, form(question)); err == nil {
			answer.Choice = choiceIn(result)
		}
		if open.Err() == nil {
			conn.Call(ctx, tool.Request{Answer: &answer})
		}
	}()
}

func (f *front) closeDialog(id string) {
	if closeDialog, shown := f.dialogs.LoadAndDelete(id); shown {
		closeDialog.(context.CancelFunc)()
	}
}

func showsForms(capabilities *sdk.ClientCapabilities) bool {
	if capabilities == nil || capabilities.Elicitation == nil {
		return false
	}
	return capabilities.Elicitation.Form != nil || capabilities.Elicitation.URL == nil
}

// form has a default, and the narrowest one, for clients that show only
// Accept and Decline.
func form(question *tool.Question) *sdk.ElicitParams {
	choice := map[string]any{"type": "string", "title": "Allow", "enum": question.Choices}
	if slices.Contains(question.Choices, tool.Once) {
		choice["default"] = tool.Once
	}
	return &sdk.ElicitParams{
		Mode:            "form",
		Message:         question.Text,
		RequestedSchema: map[string]any{"type": "object", "properties": map[string]any{"choice": choice}},
	}
}

func choiceIn(result *sdk.ElicitResult) string {
	switch result.Action {
	case "accept":
	case "cancel": // dismissed, or nobody is at the client: other channels may answer
		return ""
	default:
		return tool.Refuse
	}
	if choice, _ := result.Content["choice"].(string); choice != "" {
		return choice
	}
	return tool.Once
}
