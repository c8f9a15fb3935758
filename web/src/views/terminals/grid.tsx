import { Plus } from "lucide";
import { useState } from "preact/hooks";
import { closeLayer, openLayer } from "../../ui/layer";
import { Button } from "../../ui/parts";
import { narrow } from "../../ui/prefs";
import { attempt } from "../../ui/toast";
import { openNewMenu } from "./actions";
import { change, maxSide, shapeOf, sharesOf, type Tab } from "./layout";
import { Pane } from "./pane";
import { sessionById } from "./sessions";
import { t } from "./words";
import { current, editTabs, zoomed } from "./workspaces";

type Axis = "widths" | "heights";

/** No column or row is dragged below this part of its even share. */
const leastShare = 0.25;
const keyStep = 0.05;

const tracks = (shares: number[]) => shares.map((share) => `minmax(0, ${share}fr)`).join(" ");

export function Grid({ dir, tab }: { dir: string; tab: Tab }) {
  const [dragged, setDragged] = useState<Partial<Tab>>();
  const { cols, rows } = shapeOf(tab);
  const shares = { widths: sharesOf(dragged?.widths ?? tab.widths, cols), heights: sharesOf(dragged?.heights ?? tab.heights, rows) };
  const tiled = !zoomed.value && !narrow.value;
  const spare = cols * rows - tab.sessions.length;

  function gutter(axis: Axis, i: number) {
    const across = axis === "widths";
    const [before = 1, after = 1] = shares[axis].slice(i);
    const shifted = (by: number) => {
      const step = Math.max(leastShare - before, Math.min(by, after - leastShare));
      return { [axis]: shares[axis].with(i, before + step).with(i + 1, after - step) };
    };
    const save = (fields: Partial<Tab>) => attempt(() => editTabs(dir, (tabs) => change(tabs, tab.id, fields)));

    function drag(down: PointerEvent) {
      const handle = down.currentTarget as HTMLElement;
      const perShare = (handle.parentElement?.[across ? "clientWidth" : "clientHeight"] ?? 1) / shares[axis].length;
      const at = (event: PointerEvent) => shifted((across ? event.clientX - down.clientX : event.clientY - down.clientY) / perShare);
      handle.setPointerCapture(down.pointerId);
      handle.onpointermove = (event) => setDragged(at(event));
      handle.onpointerup = (event) => void save(at(event));
      handle.onlostpointercapture = () => {
        handle.onpointermove = handle.onpointerup = null;
        setDragged(undefined);
      };
    }

    function nudge({ key }: KeyboardEvent) {
      const direction = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[key];
      if (direction) void save(shifted(direction * keyStep));
    }

    return (
      <hr
        key={`${axis}${i}`}
        class={`gutter ${axis}`}
        style={{ gridArea: across ? `1 / ${i + 1} / -1` : `${i + 1} / 1 / auto / -1` }}
        tabIndex={0}
        aria-label={t("resize")}
        aria-orientation={across ? "vertical" : "horizontal"}
        aria-valuenow={Math.round((100 * before) / (before + after))}
        onPointerDown={drag}
        // Or the header that slides under the place of the press would begin to be dragged.
        onMouseDown={(event) => event.preventDefault()}
        onKeyDown={nudge}
        onDblClick={() => save({ [axis]: undefined })}
      />
    );
  }

  function place(i: number) {
    if (!tiled) return { display: zoomed.value && current.value && tab.sessions[i] !== current.value ? "none" : undefined };
    // In a grid that fits its terminals, the last one takes the spare cells.
    const span = !tab.cols && i === tab.sessions.length - 1 ? spare + 1 : 1;
    return { gridArea: `${Math.floor(i / cols) + 1} / ${(i % cols) + 1} / auto / span ${span}` };
  }

  return (
    <div
      class="grid"
      data-tiled={tiled}
      style={tiled ? { gridTemplateColumns: tracks(shares.widths), gridTemplateRows: tracks(shares.heights) } : undefined}
    >
      {tab.sessions.map((id, i) => {
        const session = sessionById.value.get(id);
        return session && <Pane key={id} session={session} style={place(i)} />;
      })}
      {tiled &&
        Array.from({ length: tab.cols ? spare : 0 }, (_, i) => (
          <div class="vacant" key={`vacant${i}`} style={place(tab.sessions.length + i)}>
            <Button look="quiet" icon={Plus} label={t("new")} onClick={openNewMenu} />
          </div>
        ))}
      {tiled && (["widths", "heights"] as const).flatMap((axis) => shares[axis].slice(1).map((_, i) => gutter(axis, i)))}
    </div>
  );
}

export function openGridMenu(anchor: HTMLElement, dir: string, tab: Tab): void {
  openLayer({ kind: "menu", label: t("grid"), anchor, body: <GridPicker dir={dir} tab={tab} /> });
}

function GridPicker({ dir, tab }: { dir: string; tab: Tab }) {
  const [shape, setShape] = useState(shapeOf(tab));
  function choose(cols?: number, rows?: number) {
    closeLayer();
    void attempt(() => editTabs(dir, (tabs) => change(tabs, tab.id, { cols, rows })));
  }
  const cells = Array.from({ length: maxSide * maxSide }, (_, i) => ({ cols: (i % maxSide) + 1, rows: Math.floor(i / maxSide) + 1 }));
  return (
    <>
      <button type="button" role="menuitem" onClick={() => choose()}>
        <span>{t("gridAuto")}</span>
      </button>
      <h3>{t("gridOf", shape)}</h3>
      <div class="grid-picker">
        {cells.map((cell) => (
          <button
            type="button"
            aria-label={t("gridOf", cell)}
            data-within={cell.cols <= shape.cols && cell.rows <= shape.rows}
            onMouseEnter={() => setShape(cell)}
            onFocus={() => setShape(cell)}
            onClick={() => choose(cell.cols, cell.rows)}
          />
        ))}
      </div>
    </>
  );
}
