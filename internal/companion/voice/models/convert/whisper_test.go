package convert

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"
)

// The daemon converts whatever a folder or a mirror holds, so it must neither
// panic nor believe a size. No input this small is a whole model.
func FuzzWhisperRefusesWhatIsNoModel(f *testing.F) {
	const (
		config = `{"decoder_attention_heads":1,"encoder_layers":1,"decoder_layers":1,"eos_token_id":1,`
		header = `{"model.encoder.conv1.weight":{"dtype":"F32","shape":[1,1,3],"data_offsets":[0,12]}}`
	)
	f.Add(config+`"vocab_size":2,"d_model":1,"num_mel_bins":1}`, header)
	f.Add(config+`"vocab_size":2,"d_model":1000000,"num_mel_bins":1000000}`, header)
	f.Add(config+`"vocab_size":2,"d_model":-64}`, header)
	f.Add(config+`"vocab_size":-1}`, header)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, config, header string) {
		weights := string(binary.LittleEndian.AppendUint64(nil, uint64(len(header)))) + header + "0123456789ab"
		for name, content := range map[string]string{"config.json": config, "generation_config.json": "{}", "vocab.json": `{"a":0}`, "model.safetensors": weights} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if Whisper(dir, dir) == nil {
			t.Fatal("it was converted")
		}
	})
}
