import { useEffect, useRef, useState } from "preact/hooks";
import { count } from "../../ui/format";
import { t } from "./words";

export function size(bytes: number): string {
  if (bytes < 1 << 10) return `${count(bytes)} B`;
  return bytes < 1 << 20 ? `${(bytes / (1 << 10)).toFixed(1)} KB` : `${(bytes / (1 << 20)).toFixed(1)} MB`;
}

/** The longest side of the canvas, in px. A small file can hold a huge picture. */
const maxSide = 2048;

/** Draws on a canvas, since the content policy lets an img load only the page's own files. */
export function Picture({ image, bytes, which }: { image: string; bytes: number; which: "before" | "after" }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [measure, setMeasure] = useState("");
  useEffect(() => {
    function draw(bitmap: ImageBitmap): void {
      const scale = Math.min(1, maxSide / Math.max(bitmap.width, bitmap.height));
      if (canvas.current) {
        canvas.current.width = Math.ceil(bitmap.width * scale);
        canvas.current.height = Math.ceil(bitmap.height * scale);
        canvas.current.getContext("2d")?.drawImage(bitmap, 0, 0, canvas.current.width, canvas.current.height);
      }
      setMeasure(`${bitmap.width} × ${bitmap.height}`);
      bitmap.close();
    }
    const content = Uint8Array.from(atob(image), (char) => char.charCodeAt(0));
    createImageBitmap(new Blob([content])).then(draw, () => setMeasure(t("undrawable")));
  }, [image]);
  return (
    <figure class={which}>
      <canvas ref={canvas} width={0} height={0} role="img" aria-label={t(which)} />
      <figcaption>{[t(which), size(bytes), measure].filter(Boolean).join(" · ")}</figcaption>
    </figure>
  );
}
