// Unpacks a compressed page of a single file when the URL points into it.

async function unpackTarget() {
  const target = location.hash.slice(1);
  if (!target || target.includes("=") || document.querySelector("main > .page:not(#compressed) :target")) return;
  await whenLoaded();
  // An anchor starts with the id of its page, which can itself start with a namesake's.
  const parts = target.split("-");
  const ids = parts.map((_, dropped) => parts.slice(0, parts.length - dropped).join("-"));
  const standIn = ids.map((id) => document.getElementById(id)).find((it) => it?.matches(".page, [data-pack] > i"));
  const pack = standIn?.parentElement;
  if (!standIn && document.getElementById("left-out") && !document.getElementById(target)) location.replace("#left-out");
  if (!standIn || !pack?.dataset.pack) return;
  const pages = new TextDecoder().decode(await inflate(`pack-${pack.dataset.pack}`)).split("\0");
  // This is the same escaped markup that a plain page has.
  const page = create("div", { className: "page", id: standIn.id, innerHTML: pages[[...pack.children].indexOf(standIn)] });
  for (const { id } of [page, ...page.querySelectorAll("[id]")]) document.getElementById(id)?.removeAttribute("id");
  document.querySelector("main")?.append(page);
  if (location.hash === `#${target}`) location.replace(location.hash);
}

addEventListener("hashchange", unpackTarget);
unpackTarget();
