package daemon

import (
	"context"
	"io"
	"testing"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/tool"
)

func TestPanickingHandlerFailsOnlyItsOwnCall(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	d, err := Standalone(config.Home(t.TempDir()))
	if err != nil {
		t.Fatal(err)
	}
	defer d.Close()
	type input struct {
		Later bool `json:"later"`
	}
	d.pipeline.Add("system", tool.Define(tool.Spec[input]{Name: "faulty", Run: func(_ context.Context, _ *tool.Caller, in *input) (tool.Result, error) {
		if !in.Later {
			panic("at once")
		}
		return tool.Result{Stream: func(context.Context, io.ReadWriter) error { panic("in the stream") }}, nil
	}}))
	claim := &tool.Claim{Via: tool.ViaCLI, Dir: t.TempDir()}
	if _, err := tool.Invoke(t.Context(), d.Service(), claim, "faulty", input{}, nil); !fault.Is(err, fault.Internal) {
		t.Errorf("the call gave %v", err)
	}
	reply, err := tool.Invoke(t.Context(), d.Service(), claim, "faulty", input{Later: true}, nil)
	if err != nil || !fault.Is(reply.Stream(t.Context(), nil), fault.Internal) {
		t.Errorf("the next call gave %v, or its stream no error", err)
	}
}
