// The compressed blocks of data that a report carries.

/**
 * The script runs right after the first page, while a single file's other pages still load.
 * @returns {Promise<unknown>}
 */
export function whenLoaded() {
  if (document.readyState !== "loading") return Promise.resolve();
  return new Promise((resolve) => document.addEventListener("DOMContentLoaded", resolve));
}

/**
 * A block is deflated and in base64. A folder's shared script brings its own.
 * @param {string} id
 */
export async function inflate(id) {
  const text = atob(Reflect.get(window, "sharedData")?.[id] ?? document.getElementById(id)?.textContent);
  const deflated = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) deflated[index] = text.charCodeAt(index);
  const stream = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate-raw"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** @param {string} id */
export const inflateText = async (id) => new TextDecoder().decode(await inflate(id));
