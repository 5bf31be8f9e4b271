"""Takes one rank's place in the sample's training, with MLX.

It makes the same calls, in the same order, as Trainer.java and MlxRing.java. MLX_RANK and
MLX_HOSTFILE name its place in the ring. It exits when the model is trained.
"""

from pathlib import Path

import mlx.core as mx

STEPS, RATE, PIXELS, CLASSES = 300, 1.0, 64, 10
DIGITS = Path(__file__).parent / "src/main/resources/digits.csv"


def split(rows):
    """The rows' inputs, each with a 1 for the bias, and their labels."""
    table = mx.array(rows)
    inputs = mx.concatenate([table[:, :PIXELS] / 16, mx.ones((len(table), 1))], axis=1)
    return inputs, table[:, PIXELS]


def summed_loss(weights, inputs, labels):
    scores = inputs @ weights
    right_scores = mx.take_along_axis(scores, labels[:, None], axis=1)[:, 0]
    return (mx.logsumexp(scores, axis=1) - right_scores).sum()


def all_sum(values):
    """MLX is lazy. Evaluating each call at once keeps the calls in Java's order."""
    total = mx.distributed.all_sum(values)
    mx.eval(total)
    return total


def receive_broadcast(count):
    """On MLX's wire, a Java rank's broadcast is a sum of bytes to which the others add zeros."""
    return all_sum(mx.zeros(4 * count, mx.uint8)).view(mx.float32)


def resync():
    """MLX never joins a second ring, so this rank is new, and at step 0."""
    step = mx.distributed.all_gather(mx.array([0], mx.int32)).max().item()
    if step == 0:
        return 0, mx.zeros((PIXELS + 1, CLASSES))
    weights = receive_broadcast((PIXELS + 1) * CLASSES).reshape(PIXELS + 1, CLASSES)
    receive_broadcast(step)  # The losses so far, which the Java ranks plot.
    print(f"resuming from step {step}", flush=True)
    return step, weights


def main():
    rows = [[int(field) for field in line.split(",")] for line in DIGITS.read_text().splitlines()]
    training = [row for index, row in enumerate(rows) if index % 5 != 4]
    held_out = rows[4::5]

    group = mx.distributed.init(strict=True, backend="ring")
    inputs, labels = split(training[group.rank() :: group.size()])
    first_step, weights = resync()

    for step in range(first_step + 1, STEPS + 1):
        loss, gradient = mx.value_and_grad(summed_loss)(weights, inputs, labels)
        sums = all_sum(mx.concatenate([gradient.flatten(), loss[None]]))
        weights -= RATE * sums[:-1].reshape(weights.shape) / len(training)
        if step % 50 == 0:
            print(f"step {step} of {STEPS}: loss {sums[-1].item() / len(training):.5f}", flush=True)

    test_inputs, test_labels = split(held_out)
    right = ((test_inputs @ weights).argmax(axis=1) == test_labels).sum().item()
    loss = summed_loss(weights, *split(training)).item()
    print(
        f"trained: loss {loss / len(training):.5f},",
        f"{right} of {len(held_out)} held-out digits right",
    )


if __name__ == "__main__":
    main()
