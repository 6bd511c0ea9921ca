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
 * @property {Int32Array} parents For each node; −1 for a root.
 * @property {Int32Array} functions
 * @property {Int32Array} nodes For each path.
 * @property {Int32Array} leaves
 * @property {Int32Array} sizes
 * @property {Int32Array} threads For each record.
 * @property {Float64Array} steps
 * @property {Float64Array} weights
 * @property {Float64Array} sums Room for the weight of each node.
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
  for (let node = 0; node < parents.length; node++) parents[node] = node - (next() || node + 1);
  /** @type {Map<number, number[]>} */
  const seenUnder = new Map();
  for (let node = 0; node < parents.length; node++) {
    const caller = parents[node] < 0 ? -1 : functions[parents[node]];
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
  return {
    parents,
    functions,
    nodes,
    leaves,
    sizes,
    threads,
    steps,
    weights,
    sums: new Float64Array(parents.length),
  };
}

/**
 * One pass adds the chosen samples to their nodes, and one carries the nodes to their parents.
 * @param {LiveData} data
 * @param {Choice} choice
 * @param {number} stepMs
 * @param {number} rows
 * @returns {Totals & {sum: number}}
 */
function recount(data, choice, stepMs, rows) {
  const { parents, functions, nodes, leaves, sizes, threads, steps, weights, sums } = data;
  const [own, total] = [new Float64Array(rows), new Float64Array(rows)];
  const [first, end] = [
    Math.round((choice.from ?? 0) / stepMs),
    Math.round((choice.to ?? Infinity) / stepMs),
  ];
  const isChosen = new Uint8Array(
    (choice.threads ?? []).reduce((most, thread) => Math.max(most, Math.min(thread, 1e7)), 0) + 1,
  );
  for (const thread of choice.threads ?? []) isChosen[thread] = 1;
  const allThreads = choice.threads === null;
  const marks = choice.focus.length + choice.drop.length ? markNodes(data, choice, rows) : null;
  const wanted = new Set(choice.focus).size;
  let [sum, scale] = [0, 0];
  sums.fill(0);
  for (let path = 0, start = 0; path < nodes.length; start += sizes[path++]) {
    if (marks && marks[nodes[path]] !== wanted) continue;
    let weight = 0;
    for (let record = start, stop = start + sizes[path]; record < stop; record++) {
      if (steps[record] < first || steps[record] >= end || !(allThreads || isChosen[threads[record]]))
        continue;
      weight += weights[record];
      scale += Math.abs(weights[record]);
    }
    sums[nodes[path]] += weight;
    own[leaves[path]] += weight;
    sum += weight;
  }
  for (let node = parents.length - 1; node >= 0; node--) {
    const weight = sums[node];
    if (weight === 0) continue;
    total[functions[node]] += weight;
    if (parents[node] >= 0) sums[parents[node]] += weight;
  }
  return { own, total, scale, sum };
}

/**
 * For each node, how many focused functions its path has; a dropped one puts that out of reach.
 * @param {LiveData} data
 * @param {Choice} choice
 * @param {number} rows
 */
function markNodes({ parents, functions }, { focus, drop }, rows) {
  const worth = new Int32Array(rows);
  for (const row of focus) worth[row] = 1;
  for (const row of drop) worth[row] = focus.length + 1;
  const marks = new Int32Array(parents.length);
  for (let node = 0; node < marks.length; node++) {
    marks[node] = worth[functions[node]] + (parents[node] < 0 ? 0 : marks[parents[node]]);
  }
  return marks;
}
