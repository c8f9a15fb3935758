import "./ui/base.css";
import { render } from "preact";
import { pair } from "./daemon/pairing";
import { connect } from "./daemon/socket";
import { Shell } from "./shell/shell";
import { currentView } from "./shell/view";
import { guardGestures } from "./ui/gestures";
import { chosenDir } from "./views/terminals/workspaces";

async function enter(): Promise<void> {
  const given = await pair();
  chosenDir.value = given?.get("dir") || chosenDir.value;
  currentView.value = given?.get("view") || currentView.value;
  await connect();
}

guardGestures();
render(<Shell />, document.body);
void enter();

// Pasting a pairing address into an open tab changes only its fragment.
addEventListener("hashchange", () => location.hash.includes("pair=") && void enter());
