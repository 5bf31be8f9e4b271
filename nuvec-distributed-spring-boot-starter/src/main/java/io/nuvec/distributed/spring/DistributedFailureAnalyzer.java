package io.nuvec.distributed.spring;

import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.GroupUnavailableException;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Reports a bad setting or a group that did not form, in place of a stack trace. */
final class DistributedFailureAnalyzer extends AbstractFailureAnalyzer<DistributedException> {
  @Override
  protected @Nullable FailureAnalysis analyze(Throwable failure, DistributedException cause) {
    if (cause instanceof DistributedConfigurationException) {
      return new FailureAnalysis(
          "The group cannot form as configured: " + cause.getMessage(),
          "Correct the setting above. Command-line arguments and system properties win over"
              + " NUVEC_DISTRIBUTED_* variables, those over MLX_* and JACCL_* variables, and those"
              + " over application.yml.",
          cause);
    }
    if (cause instanceof GroupUnavailableException) {
      return new FailureAnalysis(
          "The group did not form: " + cause.getMessage(),
          "Start every rank with the same hosts, or give them longer with"
              + " nuvec.distributed.form-timeout. With nuvec.distributed.startup=background the"
              + " application starts without the group, and keeps trying. For a build step,"
              + " set nuvec.distributed.standalone=true.",
          cause);
    }
    return null;
  }
}
