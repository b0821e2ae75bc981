import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { Router } from "wouter";
import { cache } from "./data/api.ts";
import { ignoreRepeats } from "./data/gesture.ts";
import { inHash } from "./data/route.ts";
import { hasUnsaved } from "./data/unsaved.ts";
import { App } from "./shell/app.tsx";

addEventListener("beforeunload", (event) => {
  if (hasUnsaved()) event.preventDefault();
});
ignoreRepeats();
createRoot(document.body.appendChild(document.createElement("div"))).render(
  <QueryClientProvider client={cache}>
    <Router {...inHash}>
      <App />
    </Router>
  </QueryClientProvider>,
);
