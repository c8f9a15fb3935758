// The built-in figure. It moves in steps, driven by timers, because a smooth
// animation would keep the webview drawing for as long as a task takes.
import "./figure.css";
import { computed, signal } from "@preact/signals";
import { useEffect, useState } from "preact/hooks";
import type { Mood } from "./state";
import { level } from "./voice";

const beatTime = 320;
const blinkTime = 130;
const still = matchMedia("(prefers-reduced-motion: reduce)");

/** The mouth has five openings, from shut to wide. */
export const opening = computed(() => Math.min(4, Math.round(Math.sqrt(level.value.speaker) * 5)) / 4);
const loudness = computed(() => Math.min(3, Math.round(Math.sqrt(level.value.microphone) * 4)));

let blinkTimer: number | undefined;
function blinkLater(): void {
  const delay = blinking.peek() ? blinkTime : 4000 + Math.random() * 5000;
  blinkTimer = setTimeout(() => {
    blinking.value = !blinking.value && !still.matches;
    blinkLater();
  }, delay);
}
export const blinking = signal(false, { watched: blinkLater, unwatched: () => clearTimeout(blinkTimer) });

function useBeat(running: boolean): number {
  const [beat, setBeat] = useState(0);
  useEffect(() => {
    if (!running || still.matches) return;
    const timer = setInterval(() => setBeat((last) => last + 1), beatTime);
    return () => clearInterval(timer);
  }, [running]);
  return running ? beat : 0;
}

const mirror = "matrix(-1 0 0 1 160 0)";

interface Pose {
  /** How far the head sinks, and how it and the ears turn, in degrees. */
  sink?: number;
  tilt?: number;
  ears?: number;
  /** Left and right. Folded arms are in front of the body. */
  paws: [x: number, y: number][];
  folded?: boolean;
}

// These are attributes, because WebKit misplaces an SVG's CSS transforms on a zoomed page.
const poses: Record<Mood, Pose> = {
  asleep: {
    sink: 4,
    tilt: 5,
    ears: -14,
    paws: [
      [65, 141],
      [95, 141],
    ],
    folded: true,
  },
  waiting: {
    paws: [
      [47, 139],
      [113, 139],
    ],
  },
  listening: {
    sink: -1,
    tilt: -5,
    ears: 8,
    paws: [
      [68, 136],
      [92, 136],
    ],
    folded: true,
  },
  working: {
    sink: 2,
    paws: [
      [47, 143],
      [113, 143],
    ],
  },
  speaking: {
    paws: [
      [47, 139],
      [120, 131],
    ],
  },
  asking: {
    tilt: -7,
    paws: [
      [47, 139],
      [122, 126],
    ],
  },
  done: {
    sink: -2,
    tilt: 3,
    paws: [
      [38, 126],
      [122, 126],
    ],
  },
  failed: {
    sink: 4,
    ears: -34,
    paws: [
      [70, 140],
      [90, 140],
    ],
    folded: true,
  },
};

export function Figure({ mood }: { mood: Mood }) {
  const beat = useBeat(mood === "working");
  const { sink = 0, tilt = 0, ears = 0, paws, folded } = poses[mood];
  const arms = paws.map(([x, y], side) => {
    const arm = `M${side ? 101 : 59} ${folded ? 136 : 130}L${x} ${y - (mood === "working" && beat % 2 === side ? 5 : 0)}`;
    return [<path class="arm edge" d={arm} />, <path class="arm" d={arm} />];
  });
  return (
    <svg class="companion-figure" data-mood={mood} viewBox="0 0 160 160" aria-hidden="true">
      <defs>
        <radialGradient id="figure-coat" cx=".35" cy=".2" r=".95">
          <stop offset="0" class="coat-light" />
          <stop offset="1" class="coat-dark" />
        </radialGradient>
        <linearGradient id="figure-face" x2="0" y2="1">
          <stop offset="0" stop-color="#ffefe0" />
          <stop offset=".3" stop-color="#fffaf3" />
        </linearGradient>
        <linearGradient id="figure-eye" x2="0" y2="1">
          <stop offset=".35" stop-color="#201c4a" />
          <stop offset="1" stop-color="#5b63de" />
        </linearGradient>
        <radialGradient id="figure-glow">
          <stop offset=".35" class="glow" stop-opacity=".6" />
          <stop offset="1" class="glow" stop-opacity="0" />
        </radialGradient>
      </defs>
      <ellipse cx="80" cy="154" rx="36" ry="4.5" fill="#14123a" opacity=".2" />
      <Tail asleep={mood === "asleep"} />
      {!folded && arms}
      <path class="coat" d="M57 118C48 132 49 152 64 152H96C111 152 112 132 103 118Z" />
      <ellipse cx="80" cy="141" rx="14" ry="10" fill="#fffaf3" />
      <ellipse class="paw" cx="64" cy="151" rx="9" ry="5.5" />
      <ellipse class="paw" cx="96" cy="151" rx="9" ry="5.5" />
      <path class="scarf" d="M54 120Q80 130 106 120L105 129Q80 140 55 129Z" />
      <g transform={`translate(0 ${sink}) rotate(${tilt} 80 120)`}>
        <Lamp asleep={mood === "asleep"} />
        {["", mirror].map((transform) => (
          <g transform={transform}>
            <g transform={`rotate(${ears} 54 60)`}>
              <path class="coat" d="M33 68C27 52 27 33 34 28C41 24 58 33 67 45Z" />
              <path d="M38 52C35 45 35 38 38 36C41 35 49 39 53 44Z" fill="#ffc2cc" />
            </g>
            <rect class="cup" x="16" y="76" width="18" height="30" rx="9" />
            <rect class="light" x="19.5" y="84" width="3.5" height="14" rx="1.75" />
          </g>
        ))}
        <path class="coat" d="M80 39C113 39 134 58 134 88C134 114 113 126 80 126C47 126 26 114 26 88C26 58 47 39 80 39Z" />
        <path d="M43 57Q51 48 64 46" fill="none" stroke="#fff" stroke-width="3.5" stroke-linecap="round" opacity=".4" />
        <path
          fill="url(#figure-face)"
          d="M80 69C85 60 96 57 105 60C118 65 124 79 124 93C124 112 105 120 80 120C55 120 36 112 36 93C36 79 42 65 55 60C64 57 75 60 80 69Z"
        />
        <Eyes mood={mood} />
        <ellipse class="blush" cx="49" cy="103" rx="7" ry="4.2" />
        <ellipse class="blush" cx="111" cy="103" rx="7" ry="4.2" />
        <Mouth mood={mood} />
      </g>
      {folded && arms}
      <Props mood={mood} beat={beat} />
    </svg>
  );
}

/** Its tail is a cord, and lies unplugged while no agent is there. */
function Tail({ asleep }: { asleep: boolean }) {
  return (
    <g>
      <path class="cord" d={asleep ? "M56 146C44 142 42 153 30 151" : "M56 146C40 153 22 152 19 139"} />
      <g transform={asleep ? "translate(29 151) rotate(-88)" : "translate(19 139) rotate(-14)"}>
        <path class="prongs" d="M-2.5 -8V-14M2.5 -8V-14" />
        <path class="scarf" d="M-6 -9H6V-4A6 6 0 0 1 -6 -4Z" />
      </g>
    </g>
  );
}

function Lamp({ asleep }: { asleep: boolean }) {
  const [x, y] = asleep ? [101, 27] : [88, 17];
  return (
    <g>
      {!asleep && <circle cx={x} cy={y} r="16" fill="url(#figure-glow)" />}
      <path class="cord" d={asleep ? "M80 41C79 24 93 17 100 25" : "M80 41C78 32 80 24 86 19"} />
      <circle class="bulb" cx={x} cy={y} r="7" />
      <circle cx={x - 2} cy={y - 2.2} r="2" fill="#fff" opacity=".85" />
    </g>
  );
}

function Eyes({ mood }: { mood: Mood }) {
  const shut = mood === "asleep" || (mood !== "done" && blinking.value);
  const height = mood === "listening" || mood === "asking" ? 10.5 : mood === "working" ? 8 : 9.5;
  const eye = (x: number) =>
    shut ? (
      <path class="line" d={`M${x - 7} 92Q${x} 99 ${x + 7} 92`} />
    ) : mood === "done" ? (
      <path class="line" d={`M${x - 7} 94Q${x} 82 ${x + 7} 94`} />
    ) : (
      <g transform={`translate(${x} ${mood === "working" || mood === "failed" ? 94 : 91})`}>
        <ellipse rx="7.6" ry={height} fill="url(#figure-eye)" />
        <circle cx="-2.4" cy="-3.6" r="3" fill="#fff" />
        <circle cx="2.8" cy="3.8" r="1.4" fill="#fff" opacity=".9" />
      </g>
    );
  const brow = { failed: "M52 81Q60 80 66 75", asking: "M54 76Q60 72 66 75" }[mood as string];
  return (
    <g>
      {eye(60)}
      {eye(100)}
      {brow && ["", mirror].map((transform) => <path class="line thin" d={brow} transform={transform} />)}
    </g>
  );
}

function Mouth({ mood }: { mood: Mood }) {
  const open = mood === "done" ? 0.85 : opening.value;
  if (open > 0) {
    const [half, depth] = [4 + 3.5 * open, 4 + 12 * open];
    return (
      <g class="mouth open">
        <path d={`M${80 - half} 101Q80 103 ${80 + half} 101C${80 + half} ${102 + depth} ${80 - half} ${102 + depth} ${80 - half} 101Z`} />
        <ellipse cx="80" cy={101.5 + depth * 0.55} rx={half * 0.55} ry={depth * 0.19} fill="#ff8fa3" stroke="none" />
      </g>
    );
  }
  const shape = {
    failed: "M74 109Q80 102 86 109",
    working: "M76 105Q80 108.5 84 105",
    asleep: "M77 105Q80 108 83 105",
    asking: "M77.5 105a2.5 3 0 1 0 5 0a2.5 3 0 1 0 -5 0",
  }[mood as string];
  return <path class="mouth line thin" d={shape ?? "M72 102Q76 108 80 102.5Q84 108 88 102"} />;
}

const sparkle = (x: number, y: number, r: number) => (
  <path
    class="spark"
    d={`M${x} ${y - r}Q${x} ${y} ${x + r} ${y}Q${x} ${y} ${x} ${y + r}Q${x} ${y} ${x - r} ${y}Q${x} ${y} ${x} ${y - r}Z`}
  />
);

/** What tells the moods apart by shape, and not by colour alone. */
function Props({ mood, beat }: { mood: Mood; beat: number }) {
  switch (mood) {
    case "asleep":
      return <path class="sign" d="M146 58h7l-7 8h7M147 36h11l-11 13h11" />;
    case "listening":
      return (
        <g>
          {["", mirror].map((transform) =>
            ["M17 69q-5 -4 -4 -11", "M10 73q-8 -7 -5 -19"].map((d, ring) => (
              <path class="sign" d={d} transform={transform} opacity={loudness.value > ring ? 1 : 0.45} />
            )),
          )}
        </g>
      );
    case "working":
      return (
        <g>
          <path class="laptop" d="M57 124H103Q107 124 106.5 128L104 152H56L53.5 128Q53 124 57 124Z" />
          <rect class="laptop" x="49" y="151" width="62" height="5" rx="2.5" />
          {[0, 1, 2].map((dot) => (
            <circle cx={71 + 9 * dot} cy="138" r="2.7" fill="#4f5bd5" opacity={beat % 3 === dot ? 1 : 0.3} />
          ))}
        </g>
      );
    case "asking":
      return (
        <g>
          <circle class="bulb" cx="143" cy="44" r="13" />
          <path class="line" d="M138.5 40.5C139 35 148 35.5 147.5 40.5C147.2 43.5 143 43.5 143 46.5M143 51.5v.1" />
        </g>
      );
    case "done":
      return <g>{[sparkle(14, 52, 10), sparkle(146, 46, 11), sparkle(149, 68, 5.5), sparkle(57, 16, 6)]}</g>;
    case "failed":
      return <path class="drop" d="M122 56C127 64 129 67 129 70A7 7 0 0 1 115 70C115 67 117 64 122 56Z" />;
    default:
      return null;
  }
}
