package io.nuvec.sample;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.GroupHealth;
import io.nuvec.distributed.PeerFailedException;
import io.nuvec.sample.Digits.Digit;
import io.nuvec.sample.NeighbourSearch.Neighbour;
import io.nuvec.sample.Trainer.Score;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.http.converter.HttpMessageNotReadableException;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.core.JacksonException;

/** The HTTP API, which the page uses too. */
@RestController
@SuppressWarnings("ArrayRecordComponent")
class DigitsController {
  record Prediction(int label, double[] probabilities, int step) {}

  record Status(
      int rank,
      int size,
      long generation,
      @Nullable String downBecause,
      @Nullable Integer lostRank,
      boolean changing,
      List<GroupHealth.Peer> peers,
      List<String> members,
      List<MemberLog.Change> changes,
      Map<String, String> details,
      int steps,
      float[] losses,
      @Nullable Score score) {}

  private final Group group;
  private final Digits digits;
  private final Trainer trainer;
  private final NeighbourSearch neighbours;
  private final MemberLog memberLog;
  private final ObjectProvider<HealthIndicator> indicator;

  DigitsController(
      Group group,
      Digits digits,
      Trainer trainer,
      NeighbourSearch neighbours,
      MemberLog memberLog,
      @Qualifier("nuvecDistributedHealthIndicator") ObjectProvider<HealthIndicator> indicator) {
    this.group = group;
    this.digits = digits;
    this.trainer = trainer;
    this.neighbours = neighbours;
    this.memberLog = memberLog;
    this.indicator = indicator;
  }

  /** Every rank has the whole model, so this works while the group is down. */
  @PostMapping("/predict")
  Prediction predict(@RequestBody Query query) {
    Model model = trainer.model();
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

  @GetMapping("/status")
  Status status() {
    GroupHealth health = group.health();
    return new Status(
        group.rank(),
        group.size(),
        group.generation(),
        health.cause().map(Throwable::getMessage).orElse(null),
        health.cause().orElse(null) instanceof PeerFailedException lost ? lost.rank() : null,
        !health.isUp() && indicatorIsUp(),
        health.peers(),
        MemberLog.ids(group.members()),
        memberLog.newestFirst(),
        health.details(),
        Trainer.STEPS,
        trainer.model().losses(),
        trainer.score());
  }

  /** The indicator stays UP while an elastic group changes over for a join or a goodbye. */
  private boolean indicatorIsUp() {
    return indicator.stream()
        .map(HealthIndicator::health)
        .anyMatch(health -> health != null && health.getStatus().getCode().equals("UP"));
  }

  @ExceptionHandler
  ProblemDetail malformed(HttpMessageNotReadableException e) {
    Throwable cause = e.getMostSpecificCause();
    String reason =
        cause instanceof JacksonException json ? json.getOriginalMessage() : cause.getMessage();
    return ProblemDetail.forStatusAndDetail(
        HttpStatus.BAD_REQUEST,
        (cause instanceof HttpMessageNotReadableException ? "the body is missing" : reason)
            + ". Send JSON such as {\"pixels\": [0, 16, ...], \"k\": 5}.");
  }

  @ExceptionHandler
  ProblemDetail unavailable(DistributedException e) {
    return ProblemDetail.forStatusAndDetail(HttpStatus.SERVICE_UNAVAILABLE, e.getMessage());
  }

  /** Searching needs GroupTemplate, which a ring with an MLX process in it cannot offer. */
  @ExceptionHandler
  ProblemDetail unsupported(UnsupportedOperationException e) {
    return ProblemDetail.forStatusAndDetail(HttpStatus.NOT_IMPLEMENTED, e.getMessage());
  }
}
