// Packs boxes into a cloud. Nothing here is random, so a result always looks the same.

const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

/**
 * Gives each box an x and a y, and returns the height of the whole. The tallest goes in the middle, and each
 * other at the first free place along a spiral, whose turns are `aspect` times as wide as high. The cloud
 * keeps within `width`, and grows upwards and downwards as far as it must.
 */
export function pack(boxes, width, aspect) {
  const GOLDEN_ANGLE = 2.399963;
  const STEP = 4;
  const placed = [];
  for (const box of [...boxes].sort((a, b) => b.height - a.height)) {
    const room = Math.max(0, width - box.width) / 2;
    let obstacle = null; // The last one is nearly always in the way again.
    for (let radius = 0, angle = placed.length * GOLDEN_ANGLE; ; ) {
      const across = radius * aspect * Math.cos(angle);
      box.x = Math.round(room + Math.max(-room, Math.min(room, across)));
      box.y = Math.round(radius * Math.sin(angle) - box.height / 2);
      if (!obstacle || !overlap(box, obstacle)) obstacle = placed.find((other) => overlap(box, other));
      if (!obstacle) break;
      const turn = STEP / Math.max(radius, 2 * STEP);
      angle += turn;
      radius += (STEP * turn) / (2 * Math.PI);
    }
    placed.push(box);
  }
  const top = Math.min(...boxes.map((box) => box.y));
  for (const box of boxes) box.y -= top;
  return Math.max(...boxes.map((box) => box.y + box.height));
}
