import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { Router } from "wouter";
import { cache } from "./data/api.ts";
import { unsaved } from "./data/editor.ts";
import { ignoreRepeats } from "./data/gesture.ts";
import { inHash } from "./data/route.ts";
import { App } from "./shell/app.tsx";

addEventListener("beforeunload", (event) => {
  if (unsaved.size > 0 || document.querySelector("[data-unsaved=true]")) event.preventDefault();
});
ignoreRepeats();
createRoot(document.body.appendChild(document.createElement("div"))).render(
  <QueryClientProvider client={cache}>
    <Router {...inHash}>
      <App />
    </Router>
  </QueryClientProvider>,
);
