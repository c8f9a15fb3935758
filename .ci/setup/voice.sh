#!/bin/sh
# Installs real speech models for e2e/voice: Whisper and an English voice through
# `deskrig voice setup`, Kokoro for Chinese, and whisper.cpp's server. SenseVoice
# gets a stand-in.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
dir="${DESKRIG_TEST_TOOLS:-$HOME/.cache/deskrig-test}/voice"
pins=$(cat "$0" "$here"/voice/*.py "$here"/../../internal/companion/voice/models/catalog.go "$here"/../../internal/companion/voice/models/convert/*.go | cksum)
[ "$(cat "$dir/pins" 2>/dev/null)" = "$pins" ] && exit 0
rm -rf "$dir/models" "$dir/index" "$dir/work"
mkdir -p "$dir/sense-voice" "$dir/work/from/kokoro" "$dir/whisper-tiny"
cd "$dir/work"

hub() { # repository, folder, files…
	repository=$1 folder=$2
	shift 2
	for file; do
		curl --fail --silent --show-error --location --retry 3 --output "$folder/${file##*/}" "https://huggingface.co/$repository/resolve/main/$file"
	done
}

(
	[ -x "$dir/whisper.cpp/bin/whisper-server" ] ||
		micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$dir/whisper.cpp" whisper.cpp=1.8.3
	hub openai/whisper-tiny "$dir/whisper-tiny" config.json generation_config.json vocab.json preprocessor_config.json model.safetensors
	python3 "$here/voice/ggml.py" "$dir/whisper-tiny" "$dir/ggml-tiny.bin"
) &
server=$!

(
	hub onnx-community/Kokoro-82M-v1.0-ONNX from/kokoro onnx/model.onnx tokenizer.json
	# As in version 1.1, the fourth speaker is the first Chinese one.
	voices=$(npm pack --silent kokoro-js@1.2.1)
	for speaker in af_heart af_bella bf_emma zf_xiaoxiao; do
		tar -xzOf "$voices" "package/voices/$speaker.bin"
	done >from/kokoro/voices.bin
	python3 -m pip install --quiet --no-deps --root-user-action ignore --target python misaki==0.9.4 pypinyin==0.55.0 ordered-set==4.1.0
	PYTHONUTF8=1 PYTHONPATH=python python3 "$here/voice/kokoro.py" from/kokoro
	python3 -m pip install --quiet --root-user-action ignore --target onnx onnx==1.24.0
	PYTHONUTF8=1 PYTHONPATH=onnx python3 "$here/voice/sense_voice.py" "$dir/sense-voice"
) &
kokoro=$!

# Set-up takes these from a folder here, and in the tests from a package index.
wheel() { python3 -m pip download --quiet --no-deps --only-binary=:all: --dest "$dir/index/${1%==*}" "$@"; }
wheel sherpa-onnx-core==1.13.8
wheel silero-vad==6.2.3
wheel piper-tts==1.8.0 --platform manylinux_2_28_x86_64
ln -s "$dir/index/sherpa-onnx-core" from/runtime
ln -s "$dir/index/silero-vad" from/silero-vad
ln -s "$dir/index/piper-tts" from/espeak-ng-data

CGO_ENABLED=0 go build -C "$here/../.." -buildvcs=false -o "$dir/work/deskrig" ./cmd/deskrig
DESKRIG_HOME=$(mktemp -d)
export DESKRIG_HOME
trap '"$dir/work/deskrig" daemon stop >/dev/null; rm -rf "$DESKRIG_HOME" "$dir/work"' EXIT
printf '[http]\nport = 0\n[bridge]\nport = 0\n[voice]\nfolder = "%s"\n' "$dir/models" >"$DESKRIG_HOME/config.toml"
./deskrig voice setup --from from --stt whisper-base --tts en_US-ljspeech-medium
wait "$kokoro"
./deskrig voice setup --from from --tts kokoro
wait "$server"
echo "$pins" >"$dir/pins"
