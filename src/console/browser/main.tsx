import { render } from "preact";
import { hasUnsavedEdits } from "./data/draft.ts";
import { readRoute } from "./data/route.ts";
import { App } from "./shell/app.tsx";
import { restoreTheme } from "./shell/theme.ts";

addEventListener("hashchange", readRoute);
addEventListener("beforeunload", (event) => {
  if (hasUnsavedEdits()) event.preventDefault();
});
restoreTheme();
readRoute();
render(<App />, document.body.appendChild(document.createElement("div")));
