package io.nuvec.sample;

import io.nuvec.distributed.DistributedException;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.http.converter.HttpMessageNotReadableException;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.server.ResponseStatusException;
import tools.jackson.core.JacksonException;
import tools.jackson.core.exc.StreamReadException;
import tools.jackson.core.exc.UnexpectedEndOfInputException;

/** Tells a client why its request failed. */
@RestControllerAdvice
class Problems {
  @ExceptionHandler
  ProblemDetail unavailable(DistributedException e) {
    return ProblemDetail.forStatusAndDetail(HttpStatus.SERVICE_UNAVAILABLE, e.getMessage());
  }

  /** A ring with an MLX process in it cannot have shards. */
  @ExceptionHandler
  ProblemDetail unsupported(UnsupportedOperationException e) {
    return ProblemDetail.forStatusAndDetail(HttpStatus.NOT_IMPLEMENTED, e.getMessage());
  }

  @ExceptionHandler
  ProblemDetail refused(ResponseStatusException e) {
    return e.getBody();
  }

  @ExceptionHandler
  ProblemDetail malformed(HttpMessageNotReadableException e) {
    return ProblemDetail.forStatusAndDetail(
        HttpStatus.BAD_REQUEST,
        describe(e.getMostSpecificCause())
            + ". Send JSON such as {\"pixels\": [0, 16, ...], \"k\": 5}.");
  }

  /** The parser's own messages speak of its settings, which mean nothing to a client. */
  private static String describe(Throwable cause) {
    if (cause instanceof HttpMessageNotReadableException) {
      return "the body is missing";
    } else if (cause instanceof UnexpectedEndOfInputException) {
      return "the JSON ends too soon";
    } else if (cause instanceof StreamReadException json) {
      return "the JSON has a mistake near line %d, column %d"
          .formatted(json.getLocation().getLineNr(), json.getLocation().getColumnNr());
    }
    return cause instanceof JacksonException json
        ? json.getOriginalMessage()
        : String.valueOf(cause.getMessage());
  }
}
