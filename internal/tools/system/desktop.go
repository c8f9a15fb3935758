package system

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/notify"
	"github.com/deskrig/deskrig/internal/base/secret"
	"github.com/deskrig/deskrig/internal/desktop/clipboard"
	"github.com/deskrig/deskrig/internal/tool"
)

type notifyInput struct {
	Message string `json:"message" required:"true"`
	Title   string `json:"title"`
}

// Tell shows a message on the open pages, and reports whether there is one.
type Tell func(from string, message notify.Message, onDesktop bool) bool

// Notify returns the tool of that name.
func Notify(tell Tell) tool.Tool {
	return tool.Define(tool.Spec[notifyInput, tool.None]{
		Name:        "notify",
		Description: "Notify the person on their desktop or page, such as when a long job ends.",
		Effects:     tool.Always[notifyInput](tool.Effects{Change: true}),
		Run: func(ctx context.Context, c *tool.Caller, in *notifyInput) (*tool.None, error) {
			if strings.TrimSpace(in.Message) == "" {
				return nil, fault.New(fault.InvalidArgument, "The message is empty. Say what the person should know.")
			}
			err := notify.Send(ctx, c.Environ(), notify.Message{Title: cmp.Or(in.Title, "Deskrig"), Body: in.Message})
			brief := notify.Message{Title: fmt.Sprintf("%.200s", in.Title), Body: fmt.Sprintf("%.2000s", in.Message)}
			if tell(c.Who(), brief, err == nil) {
				return nil, nil
			}
			return nil, err
		},
	})
}

type clipboardWriteInput struct {
	Text string `json:"text" required:"true" is:"secret"`
}

func clipboardWrite() tool.Tool {
	return tool.Define(tool.Spec[clipboardWriteInput, tool.None]{
		Name:        "clipboard_write",
		Description: "Put text on the person's clipboard, replacing what is there.",
		// Handing over a new password is a common reason to use the clipboard.
		Effects: tool.Always[clipboardWriteInput](tool.Effects{Change: true, Secret: true}),
		Run: func(ctx context.Context, c *tool.Caller, in *clipboardWriteInput) (*tool.None, error) {
			return nil, clipboard.Write(ctx, c.Environ(), in.Text)
		},
	})
}

type clipboardReadInput struct {
	Limit int `json:"limit" desc:"Most bytes (12000, up to 1048576)" min:"1" max:"1048576"`
}

type clipboardReadResult struct {
	tool.Content
	Size      int    `json:"size"`
	Truncated bool   `json:"truncated,omitempty"`
	Omitted   int    `json:"omitted,omitempty"`
	Hint      string `json:"hint,omitempty"`
}

func clipboardRead() tool.Tool {
	return tool.Define(tool.Spec[clipboardReadInput, clipboardReadResult]{
		Name:        "clipboard_read",
		Description: "Read the text on the person's clipboard.",
		ReadOnly:    true,
		OptIn:       true,
		Run: func(ctx context.Context, c *tool.Caller, in *clipboardReadInput) (*clipboardReadResult, error) {
			text, err := clipboard.Read(ctx, c.Environ())
			text = secret.NewMasker(c.Environ()).Mask(text)
			result := clipboardReadResult{Size: len(text)}
			if cut := cmp.Or(in.Limit, tool.DefaultLimit); len(text) > cut {
				for cut > 0 && !utf8.RuneStart(text[cut]) {
					cut--
				}
				text = text[:cut]
				result.Truncated, result.Omitted, result.Hint = true, result.Size-cut, "Raise limit for more."
			}
			result.Body = text
			return &result, err
		},
	})
}
