package io.nuvec.distributed.cli;

import io.nuvec.distributed.DistributedException;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.internal.config.Configuration;
import io.nuvec.distributed.internal.config.CoordinatorLayout;
import io.nuvec.distributed.internal.config.ElasticLayout;
import io.nuvec.distributed.internal.config.GroupSettings;
import io.nuvec.distributed.internal.config.JacclLayout;
import io.nuvec.distributed.internal.config.Layout;
import io.nuvec.distributed.internal.config.RingLayout;
import io.nuvec.distributed.internal.config.Selection;
import io.nuvec.distributed.internal.engine.Kernels;
import java.io.PrintWriter;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "doctor",
    description = {
      "Checks this rank's settings, addresses and RDMA devices.",
      "It reads variables and system properties, not application.yml."
    })
final class DoctorCommand implements Callable<Integer> {
  @Option(
      names = "--connect",
      description = "Also form the group and measure each link. Run it on every rank.")
  private boolean connect;

  @Option(names = "--json", description = "Print one line of JSON.")
  private boolean json;

  private final Report report = new Report();

  @Override
  public Integer call() {
    try {
      SettingsCheck.run(report).ifPresent(this::checkBackend);
    } catch (DistributedException e) {
      report.problem(e);
    }
    RdmaCheck.listDevices(report);
    describeJvm();
    PrintWriter out =
        new PrintWriter(
            System.out, false, json ? StandardCharsets.UTF_8 : Charset.defaultCharset());
    if (json) {
      report.printJson(out);
    } else {
      report.printText(out);
    }
    out.flush();
    return report.isOk() ? 0 : 1;
  }

  private void describeJvm() {
    report.table("jvm", "java", "kernels").add(Runtime.version().toString(), Kernels.name());
    if (!Kernels.areVector()) {
      report.note(
          "Sums are quicker with the vector kernels, which need JDK %d or later, its C2 compiler and %s."
              .formatted(Kernels.FIRST_JDK, VectorFlag.FLAG));
    }
  }

  private void checkBackend(Configuration configuration) {
    Selection selection = configuration.select(configuration.isStrict(), configuration.backend());
    Report.Table table = report.table("backend", "name", "rank", "size", "cabling");
    if (selection instanceof Selection.Chosen chosen) {
      Layout layout = chosen.layout();
      String cabling =
          layout instanceof JacclLayout jaccl ? (jaccl.mesh() ? "mesh" : "ring") : null;
      table.add(
          chosen.backend().name().toLowerCase(Locale.ROOT), layout.rank(), layout.size(), cabling);
      report.note(chosen.reason());
      chosen.warnings().forEach(report::warn);
      if (!layout.isAlone()) {
        checkLayout(layout, configuration.settings());
      }
    } else {
      table.add("none", 0, 1, null);
      if (selection instanceof Selection.NotSet notSet && (connect || notSet.partlySet())) {
        report.problem(notSet.reason() + " Set what one of them lacks, or use launch.");
      } else if (connect) {
        report.problem(selection.reason() + " Unset it to check the links.");
      } else {
        report.note(selection.reason());
      }
    }
  }

  private void checkLayout(Layout layout, GroupSettings settings) {
    AccessCheck.run(settings, layout, report);
    AddressCheck addresses = new AddressCheck(report);
    if (layout instanceof RingLayout ring) {
      addresses.check(ring);
    } else if (layout instanceof CoordinatorLayout gathered) {
      addresses.check(gathered);
    } else if (layout instanceof ElasticLayout elastic) {
      addresses.check(elastic);
      RosterCheck.run(elastic, report);
      if (connect) {
        report.problem(
            "--connect would become a member of the running elastic group, and disturb its calls. To check the links,"
                + " run it with ring.coordinator, rank and size in place of elastic.store.");
      }
    } else if (layout instanceof JacclLayout jaccl) {
      addresses.check(jaccl);
      RdmaCheck.checkCables(jaccl, report);
    }
    if (connect && report.isOk()) {
      LinkCheck.run(GroupConfig.fromEnvironment(), report);
    }
  }
}
