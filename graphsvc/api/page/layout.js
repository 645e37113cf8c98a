// Placing labels of known sizes near those that they belong to, so that none overlaps another or leaves the width.

const GAP = 12;
const STEP = 14; // pixels between the rings that are tried
const FIRST_RING = 90;

// `boxes` have a `width`, a `height` and, but for the first, an earlier box as `parent`. Each gets its centre, `x` and
// `y`. The height has no bound, so there is always room.
export function arrange(boxes, width) {
  const placed = [];
  const isFree = (box, x, y) =>
    Math.abs(x) + box.width / 2 <= width / 2 - GAP / 2 && placed.every((other) =>
      Math.abs(x - other.x) >= (box.width + other.width) / 2 + GAP || Math.abs(y - other.y) >= (box.height + other.height) / 2 + GAP);
  for (const box of boxes) {
    const { parent } = box;
    const siblings = boxes.filter((other) => other.parent === parent);
    const turn = (siblings.indexOf(box) + 0.5) / siblings.length - 0.5;
    // The first box's children go all round it, and the others' fan out away from the middle.
    const wanted = parent?.parent ? Math.atan2(parent.y, parent.x) + Math.PI * turn : 2 * Math.PI * turn;
    Object.assign(box, parent ? nearest(parent, wanted, width, (x, y) => isFree({ ...box, width: Math.min(box.width, width - GAP) }, x, y)) : { x: 0, y: 0 });
    placed.push(box);
  }
}

function nearest(centre, wanted, width, isFree) {
  const stretch = Math.min(Math.max(width / 380, 1), 2.4); // labels are wide, and so is a screen
  for (let radius = FIRST_RING + 40; ; radius += STEP) {
    const reach = Math.min((radius - FIRST_RING) / 200, Math.PI);
    for (let off = 0; off <= reach; off += STEP / radius) {
      for (const angle of [wanted + off, wanted - off]) {
        const [x, y] = [centre.x + stretch * radius * Math.cos(angle), centre.y + radius * Math.sin(angle)];
        if (isFree(x, y)) return { x, y };
      }
    }
  }
}
