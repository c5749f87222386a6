import { render } from "preact";
import { App } from "./app";
import { guardPointer } from "./parts/pointer-guard";
import { applyTheme } from "./parts/theme";
import "./style/theme.css";
import "./style/frame.css";
import "./style/parts.css";
import "./style/choices.css";
import "./style/charts.css";

applyTheme();
guardPointer();
const root = document.getElementById("app");
if (root) render(<App />, root);
