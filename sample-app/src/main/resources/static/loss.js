import { byId, svg } from "./dom.js";

/** Drawn in pixels, so that its labels keep their size in a narrow window. */
export function drawLoss({ losses, steps, score }) {
  const { width, height } = byId("loss").getBoundingClientRect();
  const x = (step) => 34 + ((width - 48) * step) / steps;
  const y = (loss) => height - 28 - ((height - 38) * loss) / 2.5;
  const ticks = width < 400 ? 3 : 6;
  const points = losses.map((loss, step) => `${x(step)},${y(loss)}`).join(" ");
  byId("loss").replaceChildren(
    ...[0, 0.5, 1, 1.5, 2, 2.5].flatMap((loss) => [
      svg("line", { x1: x(0), x2: x(steps), y1: y(loss), y2: y(loss) }),
      svg("text", { x: 14, y: y(loss) }, loss.toFixed(1)),
    ]),
    ...Array.from({ length: ticks + 1 }, (_, tick) => (tick * steps) / ticks)
      .map((step) => svg("text", { x: x(step), y: height - 10 }, step || "step 0")),
    svg("polygon", { points: `${x(0)},${y(0)} ${points} ${x(Math.max(0, losses.length - 1))},${y(0)}` }),
    svg("polyline", { points }));
  const progress = `step ${losses.length} of ${steps}`;
  byId("training-facts").textContent = score
    ? `loss ${score.loss.toFixed(5)} · ${score.right} of ${score.heldOut} right`
    : losses.length ? `loss ${losses.at(-1).toFixed(5)} · ${progress}` : progress;
}
