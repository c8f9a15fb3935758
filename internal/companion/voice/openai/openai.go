// Package openai calls the audio endpoints of an OpenAI-compatible server. It
// knows nothing of devices or turns.
package openai

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/companion/voice/pcm"
)

const (
	timeLimit = 2 * time.Minute
	maxReply  = 32 << 20
)

// Transcribe returns the words in a clip. An empty language is detected.
func Transcribe(ctx context.Context, client *http.Client, settings config.STT, clip pcm.Clip, language string) (string, error) {
	// Writing to a buffer cannot fail.
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, _ := form.CreateFormFile("file", "speech.wav")
	_, _ = file.Write(clip.WAV())
	_ = form.WriteField("model", cmp.Or(settings.Model, "whisper-1"))
	_ = form.WriteField("response_format", "json")
	if language != "" {
		_ = form.WriteField("language", language)
	}
	_ = form.Close()

	to := endpoint{client, settings.Backend, "stt", "/audio/transcriptions"}
	reply, err := to.post(ctx, form.FormDataContentType(), &body)
	if err != nil {
		return "", err
	}
	var result struct {
		Text *string `json:"text"`
	}
	if json.Unmarshal(reply, &result) != nil || result.Text == nil {
		return "", to.failed(fmt.Sprintf("it sent no text, but %q", reply[:min(len(reply), 1000)]))
	}
	return strings.Join(strings.Fields(*result.Text), " "), nil
}

// Synthesize returns the sound of a text.
func Synthesize(ctx context.Context, client *http.Client, settings config.TTS, text string) (pcm.Clip, error) {
	body, _ := json.Marshal(map[string]any{
		"model":           cmp.Or(settings.Model, "tts-1"),
		"voice":           cmp.Or(settings.Voice, "alloy"),
		"speed":           settings.Speed,
		"input":           text,
		"response_format": "wav",
	})
	to := endpoint{client, settings.Backend, "tts", "/audio/speech"}
	reply, err := to.post(ctx, "application/json", bytes.NewReader(body))
	if err != nil {
		return pcm.Clip{}, err
	}
	clip, err := pcm.FromWAV(reply)
	if err != nil {
		return clip, to.failed(err.Error())
	}
	return clip, nil
}

type endpoint struct {
	client *http.Client
	config.Backend
	section, path string
}

func (e endpoint) post(ctx context.Context, contentType string, body io.Reader) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSuffix(e.URL, "/")+e.path, body)
	if err != nil {
		return nil, e.failed(err.Error())
	}
	request.Header.Set("Content-Type", contentType)
	if e.APIKey != "" {
		request.Header.Set("Authorization", "Bearer "+e.APIKey)
	}
	response, err := e.client.Do(request)
	if err != nil {
		return nil, e.failed(err.Error())
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxReply))
	if err != nil {
		return nil, e.failed(err.Error())
	}
	if response.StatusCode != http.StatusOK {
		return nil, e.failed(fmt.Sprintf("%s: %s", response.Status,
			strings.Join(strings.Fields(string(reply[:min(len(reply), 1000)])), " ")))
	}
	return reply, nil
}

// failed hides the key, which some servers quote when they refuse it.
func (e endpoint) failed(cause string) error {
	if e.APIKey != "" {
		cause = strings.ReplaceAll(cause, e.APIKey, "***")
	}
	return fault.New(fault.Unavailable,
		"The speech endpoint failed (%.300s). Check that it runs, and url, api_key and model under [%s] in config.toml.", cause, e.section)
}
