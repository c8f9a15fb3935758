import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** How far outside the window things are drawn, so that they are there before they scroll in. */
const margin = "1200px 0px";

interface NearProps {
  /** Its height until it has been drawn, in px. */
  guess: number;
  /** It is drawn without a wait for the browser to say where it is. */
  eager?: boolean;
  /** It stays drawn, since it has the focus or may get it. */
  pinned?: boolean;
  children: () => ComponentChildren;
}

/** Draws its children only while they are near the window. That keeps a diff of any length as light as a short one. */
export function Near({ guess, eager = false, pinned = false, children }: NearProps) {
  const box = useRef<HTMLDivElement>(null);
  const height = useRef<number>(undefined);
  const [near, setNear] = useState(eager);
  useLayoutEffect(() => {
    const element = box.current;
    if (!element) return;
    function follow(entries: IntersectionObserverEntry[]): void {
      const { isIntersecting = false, boundingClientRect } = entries.at(-1) ?? {};
      if (element?.firstChild) height.current = boundingClientRect?.height;
      setNear(isIntersecting || (element?.contains(document.activeElement) ?? false));
    }
    const observer = new IntersectionObserver(follow, { root: element.closest(".review-files"), rootMargin: margin });
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  const drawn = near || pinned;
  return (
    <div ref={box} style={{ height: drawn ? "" : `${height.current ?? guess}px` }}>
      {drawn && children()}
    </div>
  );
}
