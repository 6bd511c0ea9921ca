// Recomputes self and total for a choice of samples. analysis/live.rs describes the data.

/* exported decode, recount */

/**
 * @typedef {object} LiveSettings `Settings` in render/live.rs.
 * @property {number} nodes
 * @property {number} paths
 * @property {number} records
 * @property {boolean} hasFractions
 * @property {number} stepMs
 * @property {number} fromMs
 * @property {number | null} toMs
 * @property {string} unit
 * @property {{index: number, key: string, label: string, share: string}[]} threads
 * @property {string} command
 * @property {string[]} threadPatterns
 * @property {Record<number, string>} exactNames
 */

/**
 * @typedef {object} LiveData
 * @property {Int32Array} parents For each node. Roots have the one place past the last node.
 * @property {Int32Array} functions
 * @property {Int32Array} nodes For each path.
 * @property {Int32Array} leaves
 * @property {Int32Array} sizes
 * @property {Int32Array} threads For each record.
 * @property {Float64Array} steps
 * @property {Float64Array} weights
 * @property {number} threadCount
 * @property {Float64Array} sums Room for the weight of each node.
 * @property {Int32Array} marks
 */

/**
 * @param {Uint8Array} bytes
 * @param {LiveSettings} settings
 * @returns {LiveData}
 */
function decode(bytes, settings) {
  let at = 0;
  const next = () => {
    let value = bytes[at++];
    if (value < 128) return value;
    value -= 128;
    for (let factor = 128; ; factor *= 128) {
      const byte = bytes[at++];
      value += (byte & 127) * factor;
      if (!(byte >= 128)) return value;
    }
  };
  const [parents, functions] = [0, 0].map(() => new Int32Array(settings.nodes));
  const [nodes, leaves, sizes] = [0, 0, 0].map(() => new Int32Array(settings.paths));
  const [steps, weights] = [0, 0].map(() => new Float64Array(settings.records));
  const threads = new Int32Array(settings.records);
  for (let node = 0; node < parents.length; node++) {
    const back = next();
    parents[node] = back ? node - back : parents.length;
  }
  /** @type {Map<number, number[]>} */
  const seenUnder = new Map();
  for (let node = 0; node < parents.length; node++) {
    const caller = parents[node] > node ? -1 : functions[parents[node]];
    let seen = seenUnder.get(caller);
    if (!seen) seenUnder.set(caller, (seen = []));
    const place = next();
    if (place === seen.length) seen.push(next());
    functions[node] = seen[place];
  }
  for (let path = 0, node = 0; path < nodes.length; path++) nodes[path] = node += next();
  for (let path = 0; path < nodes.length; path++) leaves[path] = (next() || functions[nodes[path]] + 1) - 1;
  for (let path = 0; path < nodes.length; path++) sizes[path] = next();
  for (let record = 0; record < threads.length; record++) threads[record] = next();
  for (let path = 0, record = 0; path < nodes.length; path++) {
    for (let place = 0; place < sizes[path]; place++, record++) {
      steps[record] = next() + (place > 0 && threads[record] === threads[record - 1] ? steps[record - 1] : 0);
    }
  }
  const doubles = new DataView(bytes.buffer, at);
  for (let record = 0; record < weights.length; record++) {
    weights[record] = settings.hasFractions ? doubles.getFloat64(record * 8, true) : next();
  }
  const threadCount = settings.threads.reduce((count, { index }) => Math.max(count, index + 1), 0);
  const [sums, marks] = [new Float64Array(parents.length + 1), new Int32Array(parents.length + 1)];
  return { parents, functions, nodes, leaves, sizes, threads, steps, weights, threadCount, sums, marks };
}

/**
 * One pass adds the chosen samples to their nodes, and one carries the nodes to their parents.
 * Each is a function of its own, which lets the engine optimise it early.
 * @param {LiveData} data
 * @param {Choice} choice
 * @param {number} stepMs
 * @param {number} rows
 * @returns {Totals & {sum: number}}
 */
function recount(data, choice, stepMs, rows) {
  const [own, total] = [new Float64Array(rows), new Float64Array(rows)];
  const chosen = new Set(choice.threads);
  const isChosen = Uint8Array.from({ length: data.threadCount }, (_, thread) =>
    Number(!choice.threads || chosen.has(thread)),
  );
  const [first, end] = [choice.from ?? 0, choice.to ?? Infinity].map((time) => Math.round(time / stepMs));
  const wanted = new Set(choice.focus).size;
  const worth = new Int32Array(rows);
  for (const row of choice.focus) worth[row] = 1;
  for (const row of choice.drop) worth[row] = wanted + 1;
  if (wanted + choice.drop.length) markNodes(data, worth);
  else data.marks.fill(0);
  const scale = addSamples(data, isChosen, Float64Array.of(first, end), wanted, own);
  carryToParents(data, total);
  return { own, total, scale, sum: own.reduce((sum, weight) => sum + weight, 0) };
}

/**
 * Counts the focused functions on each node's path; a dropped one puts the count out of reach.
 * @param {LiveData} data
 * @param {Int32Array} worth
 */
function markNodes({ parents, functions, marks }, worth) {
  for (let node = 0; node < parents.length; node++)
    marks[node] = worth[functions[node]] + marks[parents[node]];
}

/**
 * @param {LiveData} data
 * @param {Uint8Array} isChosen For each thread.
 * @param {Float64Array} range In steps.
 * @param {number} wanted The mark of the nodes that count.
 * @param {Float64Array} own
 * @returns {number} The sum of the weights without their signs.
 */
function addSamples(data, isChosen, range, wanted, own) {
  const { nodes, leaves, sizes, threads, steps, weights, sums, marks } = data;
  const [first, end] = [range[0], range[1]];
  let scale = 0;
  sums.fill(0);
  for (let path = 0, start = 0; path < nodes.length; start += sizes[path++]) {
    if (marks[nodes[path]] !== wanted) continue;
    let weight = 0;
    for (let record = start, stop = start + sizes[path]; record < stop; record++) {
      // A product, because a branch here would be unpredictable.
      const counts = isChosen[threads[record]] & +(steps[record] >= first) & +(steps[record] < end);
      weight += weights[record] * counts;
      scale += Math.abs(weights[record]) * counts;
    }
    sums[nodes[path]] += weight;
    own[leaves[path]] += weight;
  }
  return scale;
}

/**
 * @param {LiveData} data
 * @param {Float64Array} total
 */
function carryToParents({ parents, functions, sums }, total) {
  for (let node = parents.length - 1; node >= 0; node--) {
    total[functions[node]] += sums[node];
    sums[parents[node]] += sums[node];
  }
}
