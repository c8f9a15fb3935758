// One gesture does one thing, to what the person saw. These rules hold for every
// control of the page and the overlay, so no view has to think of them.
import { options } from "preact";
import { toast } from "./toast";
import { words } from "./words";

const t = words({ moved: ["That moved as you clicked, so nothing was done.", "点击时内容发生了移动，因此未执行任何操作。"] });

const controls = "button, a[href]";

/** Within one of these, a control can be mistaken for another. A new one is a new scene, which the person asked for. */
const scenes = "dialog, .page, .terminals, .sidebar, .toasts, .stack";

/** A click is decided on about this long before it lands, in ms. */
const reactionTime = 400;

const controlAt = (event: Event) => (event.target instanceof Element ? event.target.closest(controls) : null);

function swallow(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}

export function guardGestures(): void {
  ignoreSecondClicks();
  ignoreStrayRepeats();
  ignoreClicksOnWhatMoved();
}

/** What a first click did has often put something else under the pointer. A control with data-repeats takes every click. */
function ignoreSecondClicks(): void {
  let first: Element | null = null;
  function check(event: MouseEvent): void {
    const control = controlAt(event);
    if (event.detail === 1) first = control;
    if (event.detail < 2 || (!first && !control) || control?.closest("[data-repeats]")) return;
    if (event.type !== "dblclick" || control !== first) swallow(event);
  }
  for (const type of ["mousedown", "click", "dblclick"] as const) addEventListener(type, check, true);
}

/** A held key repeats only in the field that it went down in. */
function ignoreStrayRepeats(): void {
  let pressedIn: EventTarget | null = null;
  function check(event: KeyboardEvent): void {
    if (!event.repeat) pressedIn = event.target;
    else if (event.key === "Enter" && !(event.target instanceof HTMLTextAreaElement)) swallow(event);
    else if (event.target !== pressedIn && event.key !== "Tab" && !event.key.startsWith("Arrow")) swallow(event);
  }
  addEventListener("keydown", check, true);
}

interface Place {
  control: Element;
  label: string | null;
  scene: Element | null;
  box: DOMRect;
}

const placeOf = (control: Element): Place => ({
  control,
  label: control.ariaLabel,
  scene: control.closest(scenes),
  box: control.getBoundingClientRect(),
});

const measure = () => new Map([...document.querySelectorAll(controls)].map((control) => [control, placeOf(control)]));
const holds = ({ left, right, top, bottom }: DOMRect, { x, y }: MouseEvent) => x >= left && x <= right && y >= top && y <= bottom;

/** Refuses a click at a place that another control had a moment ago, as when an agent's work adds a row above. */
function ignoreClicksOnWhatMoved(): void {
  let places = measure();
  let vacated: (Place & { at: number })[] = [];
  let frame: number | undefined;
  let pressedAt = 0;

  function compare(): void {
    if (frame === undefined) return;
    cancelAnimationFrame(frame);
    frame = undefined;
    const before = places;
    const at = performance.now();
    places = measure();
    vacated = vacated.filter((place) => at - place.at < 5 * reactionTime);
    for (const old of before.values()) {
      const now = places.get(old.control);
      const stayed = now && now.label === old.label && now.box.x === old.box.x && now.box.y === old.box.y;
      if (!stayed) vacated.push({ ...old, at });
    }
  }

  const afterRender = options.diffed;
  options.diffed = (node) => {
    frame ??= requestAnimationFrame(compare);
    afterRender?.(node);
  };

  // The person's own scrolling moves nothing behind their back.
  function follow(): void {
    if (frame === undefined) places = measure();
  }
  addEventListener("scroll", follow, true);
  addEventListener("resize", follow);
  addEventListener("animationend", follow);

  function press(): void {
    pressedAt = performance.now();
  }
  function check(event: MouseEvent): void {
    const control = controlAt(event);
    if (!control || event.detail === 0) return;
    compare();
    const { label, scene } = placeOf(control);
    const wasThere = vacated.filter((old) => old.at > pressedAt - reactionTime && old.scene === scene && holds(old.box, event));
    if (wasThere.every((old) => old.control === control && old.label === label)) return;
    swallow(event);
    toast({ tone: "plain", text: t("moved") });
  }
  addEventListener("pointerdown", press, true);
  addEventListener("click", check, true);
}
