// The microphone and the speaker, as the daemon reports them.

import { batch, computed, effect, signal } from "@preact/signals";
import { call, type Input, link, openStream } from "../daemon/socket";
import type { VoiceState } from "../daemon/tools.gen";
import { attempt } from "../ui/toast";

export type Voice = VoiceState;

interface Level {
  speaker: number;
  microphone: number;
}

const quiet: Voice = { hearing: false, speaking: false, muted: false };
const silence: Level = { speaker: 0, microphone: 0 };
export const voice = signal(quiet);
export const level = signal(silence);

/**
 * Follows the voice until the returned function is called. The daemon takes this
 * as a promise that the person can see whether the microphone is open.
 */
export function showVoice(): () => void {
  return effect(() => {
    if (link.value !== "online") return;
    const decoder = new TextDecoder();
    let rest = "";
    const stream = openStream("voice_watch", { shown: true }, "", { bytes: receive });

    function receive(data: Uint8Array): void {
      stream.drawn(data.length);
      const lines = (rest + decoder.decode(data, { stream: true })).split("\n");
      rest = lines.pop() ?? "";
      const last = lines.at(-1);
      if (!last) return;
      const update = JSON.parse(last) as { state: Voice; level: Level };
      batch(() => {
        if (JSON.stringify(update.state) !== JSON.stringify(voice.value)) voice.value = update.state;
        level.value = update.level;
      });
    }

    return () => {
      stream.close();
      voice.value = quiet;
      level.value = silence;
    };
  });
}

const dismissed = signal<string>();
export const problem = computed(() => (voice.value.problem === dismissed.value ? undefined : voice.value.problem));

export function dismissProblem(): void {
  dismissed.value = voice.value.problem;
}

/** A refusal that the daemon also reports as the voice's problem is shown only as that. */
async function openMicrophone<Name extends "voice_talk" | "voice_call_start">(tool: Name, args: Input<Name>, dir?: string): Promise<void> {
  try {
    await call(tool, args, { dir });
  } catch (cause) {
    dismissed.value = undefined;
    voice.value = await call("voice_status");
    if ((cause as Error).message !== voice.value.problem) throw cause;
  }
}

let said: Promise<void> = Promise.resolve();

/** The daemon runs calls side by side, and a release must not overtake its press. */
export function talk(action: "press" | "release" | "cancel", dir?: string): void {
  const run = {
    press: () => openMicrophone("voice_talk", { action }, dir),
    release: () => call("voice_talk", { action }),
    // The person did not mean to talk, so why they cannot is no news.
    cancel: () => call("voice_talk", { action }).then(dismissProblem),
  }[action];
  said = said.then(() => attempt(run));
}

export const toggleCall = (dir?: string) =>
  voice.value.microphone === "call" ? call("voice_call_stop") : openMicrophone("voice_call_start", {}, dir);
export const toggleMute = () => call("voice_mute", { muted: !voice.value.muted });
