package io.nuvec.sample;

import io.nuvec.sample.Digits.Digit;
import io.nuvec.sample.NeighbourSearch.Neighbour;
import io.nuvec.sample.Trainer.Score;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** The HTTP API. What the page shows of the group comes from the starter's /actuator/nuvec. */
@RestController
@SuppressWarnings("ArrayRecordComponent")
class DigitsController {
  record Prediction(int label, double[] probabilities, int step) {}

  record Training(int steps, float[] losses, @Nullable Score score) {}

  private final Digits digits;
  private final Trainer trainer;
  private final NeighbourSearch neighbours;

  DigitsController(Digits digits, Trainer trainer, NeighbourSearch neighbours) {
    this.digits = digits;
    this.trainer = trainer;
    this.neighbours = neighbours;
  }

  /** Every rank has the whole model, so this works while the group is down. */
  @PostMapping("/predict")
  Prediction predict(@RequestBody Query query) {
    Model model = trainer.model();
    if (model.step() == 0) {
      throw new ResponseStatusException(
          HttpStatus.SERVICE_UNAVAILABLE, "there is no model yet. It comes when the group trains.");
    }
    return new Prediction(
        model.classify(query.pixels()), model.probabilities(query.pixels()), model.step());
  }

  @PostMapping("/search")
  List<Neighbour> search(@RequestBody Query query) {
    return neighbours.search(query);
  }

  @GetMapping("/digits")
  List<Digit> heldOutDigits() {
    return digits.heldOut();
  }

  @GetMapping("/training")
  Training training() {
    return new Training(Trainer.STEPS, trainer.model().losses(), trainer.score());
  }
}
