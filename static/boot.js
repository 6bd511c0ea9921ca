// Starts the script, which a report holds compressed. The page's policy allows it by its hash.

import { inflateText } from "./inflate.js";

if ("DecompressionStream" in window) {
  inflateText("script").then((text) =>
    document.head.append(Object.assign(document.createElement("script"), { text })),
  );
}
