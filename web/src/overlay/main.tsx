import "./forgetful";
import "../ui/base.css";
import { effect } from "@preact/signals";
import { render } from "preact";
import { showVoice } from "../companion/voice";
import { pair } from "../daemon/pairing";
import { connect, link } from "../daemon/socket";
import { guardGestures } from "../ui/gestures";
import { keepTray } from "./menu";
import { Overlay } from "./overlay";
import { ask } from "./window";

guardGestures();
render(<Overlay />, document.body);
showVoice();
void keepTray();
void pair().then(connect);

// Only a new start brings a new pairing code.
effect(() => void (link.value === "unpaired" && ask({ exit: "restart" })));
