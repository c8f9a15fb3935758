import { useEffect, useRef, useState } from "preact/hooks";

/** A list stays still this long after the pointer last moved in it, in ms. */
const restTime = 1500;

/**
 * Keeps a list that grows by itself as it is while the person aims at it: while the
 * pointer moves in the element that gets `handlers`, or rests on one of its Buttons.
 */
export function useSteady<T>(latest: T) {
  const [aiming, setAiming] = useState(false);
  const shown = useRef(latest);
  const timer = useRef<number>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);
  if (!aiming) shown.current = latest;

  function hold(list: Element): void {
    setAiming(true);
    clearTimeout(timer.current);
    timer.current = setTimeout(() => (list.querySelector(".button:hover") ? hold(list) : release()), restTime);
  }
  function release(): void {
    clearTimeout(timer.current);
    setAiming(false);
  }
  const handlers = {
    onPointerMove: (event: PointerEvent) => event.pointerType === "mouse" && hold(event.currentTarget as Element),
    onPointerLeave: release,
  };
  return { shown: shown.current, handlers };
}
