// Package llama runs llama.cpp's server while the edge tier uses it, and asks
// it for text. It knows nothing of what is asked.
package llama

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/companion/edge"
	"github.com/deskrig/deskrig/internal/terminal"
)

// idleLimit is how long an unused model keeps its memory.
const idleLimit = 15 * time.Minute

// Server is llama-server in a session, which gives it a log that a person can
// read, and an end even if the daemon crashes.
type Server struct {
	Sessions *terminal.Registry
	Config   *config.File
	Env      func() spawn.Env

	mu       sync.Mutex
	session  *terminal.Session
	settings config.Agent
	url, key string
	idle     *time.Timer
}

// Enabled reports whether a model is configured.
func (s *Server) Enabled() bool {
	cfg, _ := s.Config.Get()
	return cfg.Agent.EdgeModel != ""
}

// Chat returns the model's next turn. Requests take turns.
func (s *Server) Chat(ctx context.Context, turns []edge.Turn, maxTokens int) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.start(ctx); err != nil {
		return "", err
	}
	s.idle.Reset(idleLimit)
	// A model that thinks aloud would spend its few tokens on that.
	body, err := json.Marshal(map[string]any{
		"messages": turns, "max_tokens": maxTokens, "temperature": 0.6, "chat_template_kwargs": map[string]bool{"enable_thinking": false},
	})
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+s.key)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var answer struct{ Choices []struct{ Message edge.Turn } }
	if err := json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&answer); err != nil || len(answer.Choices) == 0 {
		return "", fmt.Errorf("llama-server answered %s, without text", response.Status)
	}
	return strings.TrimSpace(answer.Choices[0].Message.Content), nil
}

// awaitModel asks /health, which is 503 while the model loads. The log's wording
// differs between versions.
func awaitModel(ctx context.Context, session *terminal.Session, address string) bool {
	for {
		select {
		case <-session.Done():
			return false
		case <-ctx.Done():
			return false
		case <-time.After(100 * time.Millisecond):
		}
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, address+"/health", nil)
		if response, err := http.DefaultClient.Do(request); err == nil {
			if response.Body.Close(); response.StatusCode == http.StatusOK {
				return true
			}
		}
	}
}

func (s *Server) start(ctx context.Context) error {
	cfg, _ := s.Config.Get()
	if s.session != nil {
		if s.settings == cfg.Agent && s.session.State().Status == terminal.Running {
			return nil
		}
		s.idle.Stop()
		s.Sessions.Close(s.session, terminal.Grace)
		s.session = nil
	}
	free, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return err
	}
	port := strconv.Itoa(free.Addr().(*net.TCPAddr).Port)
	free.Close()
	env, key := s.Env(), rand.Text()
	session, _, err := s.Sessions.Create(ctx, terminal.Spec{
		Kind: terminal.OneShot, Project: env.Home(), Client: "relay", Dir: env.Home(), Env: env.With("LLAMA_API_KEY", key),
		Words: []string{env.Expand(cfg.Agent.EdgeServer), "--model", env.Expand(cfg.Agent.EdgeModel), "--host", "127.0.0.1", "--port", port,
			"--ctx-size", "4096", "--parallel", "1", "--threads", "1"},
		Disposable: true,
	})
	if err != nil {
		return err
	}
	address := "http://127.0.0.1:" + port
	if !awaitModel(ctx, session, address) {
		session.Stop(0)
		page, _ := session.Read(max(0, session.End()-400), session.End(), 400)
		s.Sessions.Close(session, 0)
		return fmt.Errorf("llama-server did not start; check edge_model under [agent]: %s", page.Text)
	}
	s.session, s.settings, s.url, s.key = session, cfg.Agent, address+"/v1/chat/completions", key
	s.idle = time.AfterFunc(idleLimit, func() { session.Stop(terminal.Grace) })
	return nil
}
