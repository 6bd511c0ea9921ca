// On a function's page in a folder. Loads the script and the model that those pages share, once
// the address or the reader calls for them.

const script = Object.assign(document.createElement("script"), { src: "../report.js" });

function load() {
  if (!script.isConnected) document.head.append(script);
}

if (
  location.hash.includes("=") ||
  history.state ||
  (location.hash && !document.getElementById(location.hash.slice(1)))
)
  load();
for (const type of ["pointermove", "pointerdown", "keydown", "hashchange"]) addEventListener(type, load);
