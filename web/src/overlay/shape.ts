// Tells the window which parts of it take clicks. All others go to the app behind.
import { ask, type Box } from "./window";

/** A rounded box as rows of pixels at its corners, and one box between them. */
function rows(element: Element): Box[] {
  const { left, top, right, bottom } = element.getBoundingClientRect();
  const [x, y] = [Math.floor(left), Math.floor(top)];
  const [width, height] = [Math.ceil(right) - x, Math.ceil(bottom) - y];
  const radius = Math.floor(Math.min(parseFloat(getComputedStyle(element).borderTopLeftRadius), width / 2, height / 2));
  const boxes: Box[] = [[x, y + radius, width, height - 2 * radius]];
  for (let row = 0; row < radius; row++) {
    const inset = Math.round(radius - Math.sqrt(radius ** 2 - (radius - row - 0.5) ** 2));
    boxes.push([x + inset, y + row, width - 2 * inset, 1], [x + inset, y + height - 1 - row, width - 2 * inset, 1]);
  }
  return boxes;
}

/** Follows the elements that match until the returned function is called. */
export function followShape(selector: string): () => void {
  let told = "";
  function tell(): void {
    const shape = [...document.querySelectorAll(selector)].flatMap(rows);
    if (String(shape) !== told) ask({ shape });
    told = String(shape);
  }
  const changes = new MutationObserver(tell);
  changes.observe(document.body, { subtree: true, childList: true, characterData: true, attributeFilter: ["class", "style", "data-text"] });
  tell();
  return () => changes.disconnect();
}
