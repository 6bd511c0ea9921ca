// Unpacks a compressed page of a single file when the URL points into it.

async function unpackTarget() {
  const target = location.hash.slice(1);
  if (
    !target ||
    target.includes("=") ||
    document.querySelector(".page:target:not(:has([data-pack])), .page :target")
  )
    return;
  await whenLoaded();
  // An anchor starts with the id of its page.
  const stub = [...document.querySelectorAll("[data-pack]")].findLast(({ parentElement }) =>
    `${target}-`.startsWith(`${parentElement?.id}-`),
  );
  if (!(stub instanceof HTMLElement) || !stub.parentElement) return;
  const page = stub.parentElement;
  const pages = new TextDecoder().decode(await inflate(`pack-${stub.dataset.pack}`)).split("\0");
  // This is the same escaped markup that a plain page has.
  page.innerHTML = pages[Number(stub.dataset.place)];
  if (target !== page.id && location.hash === `#${target}`) location.replace(location.hash);
}

addEventListener("hashchange", unpackTarget);
unpackTarget();
