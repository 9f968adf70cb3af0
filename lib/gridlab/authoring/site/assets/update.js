// "Update, keeping my answers": the new release of a lab, with all that a student has typed into the old one.
// A notebook's stamp has a hash of each cell as released, so a cell that is not among them is the student's work.

const EARLIER = "*Your earlier version of the next cell:*\n\n";
const textOf = (cell) => [cell.source].flat().join("");
const marksOf = (cell) => cell.metadata?.nbgrader ?? {};
const isAnswer = (cell) => marksOf(cell).solution;

// Gives the notebook, and the number of cells that both the student and the instructor may have changed.
export function updated(release, mine) {
  const stamp = mine.metadata.gridlab;
  const released = stamp.cells ?? release.metadata.gridlab.earlier[stamp.release];
  const wasReleased = (cell) => released?.includes(md5(textOf(cell)));
  const twins = pair(release, mine);
  const texts = new Set(release.cells.map(textOf));
  const places = release.cells.map((cell) => ({ before: [], cell, after: [] }));
  const top = [];
  let [following, clashes] = [top, 0];

  for (const cell of mine.cells) {
    const place = places[twins.get(cell)];
    const text = textOf(cell);
    const isAsReleased = released ? wasReleased(cell) : isAnswer(cell) ? hasItsChecksum(cell) : isLocked(cell);
    if (place) following = place.after;
    if (isAsReleased || texts.has(text) || !text.trim()) continue;
    if (!place) {
      following.push(ownCopy(cell));
    } else if (isAnswer(place.cell) || (wasReleased(place.cell) && !isLocked(place.cell))) {
      place.cell = { ...cell, id: place.cell.id, metadata: place.cell.metadata };
    } else {
      // The instructor's cell runs last, so that a correction counts.
      place.before.push({ ...ownCopy(cell), source: cell.cell_type === "markdown" ? EARLIER + text : text });
      clashes++;
    }
  }
  const cells = [...top, ...places.flatMap(({ before, cell, after }) => [...before, cell, ...after])];
  return { notebook: { ...release, cells }, clashes };
}

// For each of my cells that the release still has, its place there. The likeliest pairs are made first.
function pair(release, mine) {
  const candidates = mine.cells.flatMap((cell, from) =>
    release.cells.map((twin, to) => {
      const defines = release.metadata.gridlab.defines[to];
      return { cell, to, likeness: likeness(cell, twin, defines, mine.cells[from - 1], release.cells[to - 1]) };
    }),
  );
  const [twins, taken] = [new Map(), new Set()];
  for (const { cell, to } of candidates.filter((one) => one.likeness).sort((a, b) => b.likeness - a.likeness)) {
    if (twins.has(cell) || taken.has(to)) continue;
    twins.set(cell, to);
    taken.add(to);
  }
  return twins;
}

// Ids get renamed and renumbered, so an answer goes first by what it defines, or else by the question above it.
function likeness(cell, twin, defines, above, aboveTwin) {
  const [gradeId, text] = [marksOf(cell).grade_id, textOf(cell)];
  const byId = 2 * (cell.id === twin.id) + (gradeId !== undefined && gradeId === marksOf(twin).grade_id);
  if (!isAnswer(twin)) return isAnswer(cell) ? 0 : byId + (text !== "" && text === textOf(twin)) / 2;
  if (!isAnswer(cell)) return 0;
  if (defines.length) return byId + 8 * defines.some((name) => isDefined(name, text));
  if (cell.cell_type !== twin.cell_type || !above || !aboveTwin) return byId;
  return byId + 4 * (textOf(above) === textOf(aboveTwin)) + (above.id === aboveTwin.id) / 2;
}

function isDefined(name, text) {
  return [...text.matchAll(/^(?:def|class|%%writefile) +([^\s(:]+)/gm)].some((found) => found[1] === name);
}

function isLocked(cell) {
  return !isAnswer(cell) && Boolean(marksOf(cell).locked || marksOf(cell).grade);
}

// With neither id nor labels, which would make it one of the lab's cells.
function ownCopy({ id, metadata: { nbgrader, deletable, editable, ...metadata }, ...cell }) {
  return { ...cell, metadata };
}

// Where a stamp has no hashes, nbgrader has put the checksum of its stub into each answer cell.
function hasItsChecksum(cell) {
  const { grade, grade_id, points, checksum } = marksOf(cell);
  const worth = !grade ? "" : Number.isInteger(points) ? `${points}.0` : points;
  return md5(`${textOf(cell)}${cell.cell_type}${grade ? "True" : "False"}TrueFalse${grade_id}${worth}`) === checksum;
}

// RFC 1321. Browsers offer no MD5.
function md5(text) {
  const bytes = new TextEncoder().encode(text);
  const padded = new Uint8Array((((bytes.length + 8) >> 6) + 1) * 64);
  const data = new DataView(padded.buffer);
  padded.set(bytes);
  padded[bytes.length] = 0x80;
  data.setBigUint64(padded.length - 8, BigInt(bytes.length * 8), true);
  const turns = [7, 12, 17, 22, 5, 9, 14, 20, 4, 11, 16, 23, 6, 10, 15, 21];
  let state = [0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476];
  for (let block = 0; block < padded.length; block += 64) {
    let [a, b, c, d] = state;
    for (let step = 0; step < 64; step++) {
      const round = step >> 4;
      const mixed = [(b & c) | (~b & d), (d & b) | (~d & c), b ^ c ^ d, c ^ (b | ~d)][round];
      const word = data.getUint32(block + 4 * ([step, 5 * step + 1, 3 * step + 5, 7 * step][round] % 16), true);
      const sum = (a + mixed + word + Math.floor(2 ** 32 * Math.abs(Math.sin(step + 1)))) | 0;
      const turn = turns[4 * round + (step % 4)];
      [a, b, c, d] = [d, (b + ((sum << turn) | (sum >>> (32 - turn)))) | 0, b, c];
    }
    state = [a, b, c, d].map((part, k) => (state[k] + part) | 0);
  }
  const digest = state.flatMap((part) => [0, 8, 16, 24].map((shift) => (part >>> shift) & 255));
  return digest.map((byte) => byte.toString(16).padStart(2, "0")).join("");
}
