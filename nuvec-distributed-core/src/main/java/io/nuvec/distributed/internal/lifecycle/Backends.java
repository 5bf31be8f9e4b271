package io.nuvec.distributed.internal.lifecycle;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.Group;
import io.nuvec.distributed.Member;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.config.ConfigAccess;
import io.nuvec.distributed.internal.config.Configuration;
import io.nuvec.distributed.internal.config.CoordinatorLayout;
import io.nuvec.distributed.internal.config.ElasticLayout;
import io.nuvec.distributed.internal.config.ExchangeLayout;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.JacclLayout;
import io.nuvec.distributed.internal.config.Layout;
import io.nuvec.distributed.internal.config.RingLayout;
import io.nuvec.distributed.internal.config.Selection;
import io.nuvec.distributed.internal.engine.CallStatistics;
import io.nuvec.distributed.internal.group.Communicator;
import io.nuvec.distributed.internal.net.FormingWait;
import io.nuvec.distributed.internal.rdma.JacclBackend;
import io.nuvec.distributed.internal.rendezvous.CoordinatorRendezvous;
import io.nuvec.distributed.internal.rendezvous.ExchangeRendezvous;
import io.nuvec.distributed.internal.rendezvous.Forming;
import io.nuvec.distributed.internal.rendezvous.Rendezvous;
import io.nuvec.distributed.internal.rendezvous.RingBackend;
import io.nuvec.distributed.internal.util.MemberNames;
import java.util.List;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The way from a configuration to the backend that forms its group. */
public final class Backends {
  private static final Logger log = LoggerFactory.getLogger(Backends.class);

  private Backends() {}

  public static boolean isAvailable(Backend backend) {
    return backend != Backend.JACCL || JacclBackend.isAvailable();
  }

  /** Forms a first generation. The observer is told of each generation of a fixed group. */
  public static Group connect(GroupConfig config, GroupObserver observer) {
    Selection selection = select(config, config.isStrict(), config.backend());
    if (!(selection instanceof Selection.Chosen chosen)) {
      return alone(config, 1, new CallStatistics()).handle();
    }
    if (chosen.layout() instanceof ElasticLayout) {
      return Generations.joinElastic(config).handle();
    }
    GroupCache cache = new GroupCache(() -> config);
    cache.observe(observer);
    return cache.connect(chosen).handle();
  }

  public static Communicator single() {
    return Communicator.alone(1, new CallStatistics());
  }

  static Communicator alone(GroupConfig config, long generation, CallStatistics statistics) {
    Member self = Member.of("0", null).withVersion(ConfigAccess.of(config).settings().appVersion());
    return Communicator.alone(generation, self, MemberNames.RANKS, statistics);
  }

  /** Selects, and says so where the result is a group of one. */
  static Selection select(GroupConfig config, boolean strict, Backend backend) {
    Configuration configuration = ConfigAccess.of(config);
    if (strict && backend == Backend.JACCL && !configuration.isStandalone()) {
      requireJna();
    }
    Selection selection = configuration.select(strict, backend);
    if (selection instanceof Selection.NotSet notSet) {
      if (notSet.partlySet()) {
        log.warn("{}", notSet.reason());
      } else {
        log.debug("{}", notSet.reason());
      }
    } else if (selection instanceof Selection.Chosen chosen) {
      chosen.warnings().forEach(warning -> log.warn("{}", warning));
    } else {
      log.info("{}", selection.reason());
    }
    return selection;
  }

  /** {@code onMissing} hears several times a second which ranks it waits for. */
  static Communicator form(
      GroupConfig config,
      Layout layout,
      long previousGeneration,
      CallStatistics statistics,
      Consumer<List<Integer>> onMissing) {
    if (layout.isAlone()) {
      return alone(config, previousGeneration + 1, statistics);
    }
    GroupSettings settings = ConfigAccess.of(config).settings();
    return Forming.group(
        settings,
        waiting -> {
          waiting.tellMissingRanks(onMissing);
          return open(settings, layout, waiting);
        },
        previousGeneration,
        statistics);
  }

  private static Rendezvous open(GroupSettings settings, Layout layout, FormingWait waiting) {
    if (layout instanceof RingLayout ring) {
      return RingBackend.open(settings, ring, waiting);
    } else if (layout instanceof CoordinatorLayout gathered) {
      return new CoordinatorRendezvous(settings, gathered, waiting);
    } else if (layout instanceof ExchangeLayout exchanged) {
      return new ExchangeRendezvous(settings, exchanged, waiting);
    } else if (layout instanceof JacclLayout jaccl) {
      requireJna();
      return JacclBackend.open(settings, jaccl, waiting);
    }
    throw new IllegalArgumentException("no backend forms a group from " + layout);
  }

  private static void requireJna() {
    try {
      Class.forName("com.sun.jna.Native", false, Backends.class.getClassLoader());
    } catch (ClassNotFoundException e) {
      throw new DistributedConfigurationException(
          "The JACCL backend needs JNA, which is not on the class path. Add the dependency"
              + " net.java.dev.jna:jna, or use the ring backend.",
          e);
    }
  }
}
