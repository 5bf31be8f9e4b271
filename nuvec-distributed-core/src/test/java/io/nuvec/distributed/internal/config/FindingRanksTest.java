package io.nuvec.distributed.internal.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.Backend;
import io.nuvec.distributed.DistributedConfigurationException;
import io.nuvec.distributed.config.GroupConfig;
import io.nuvec.distributed.elastic.RosterStore;
import io.nuvec.distributed.internal.config.GroupSettings.WireChoice;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The settings that choose between a list, a coordinator, a callback and a store. */
class FindingRanksTest {
  private static final RosterStore EMPTY_STORE =
      new RosterStore() {
        @Override
        public Optional<Entry> read(String name) {
          return Optional.empty();
        }

        @Override
        public boolean compareAndSet(String name, long version, String text) {
          return false;
        }
      };

  @Test
  void coordinatorTakesRankAndSizeFromALauncher() {
    GroupConfig.Builder builder =
        source("ring.coordinator=Node0:7")
            .readVariables(Map.of("OMPI_COMM_WORLD_RANK", "2", "OMPI_COMM_WORLD_SIZE", "3")::get);

    CoordinatorLayout layout = (CoordinatorLayout) Layouts.of(builder);
    assertThat(List.of(layout.rank(), layout.size(), layout.coordinator(), layout.backend()))
        .containsExactly(2, 3, new HostPort("node0", 7), Backend.RING);
    assertThat(ConfigAccess.of(builder.build()).settings().wire()).isEqualTo(WireChoice.NUVEC);
    assertThatThrownBy(() -> Layouts.of(builder.size(4)))
        .hasMessageContainingAll("size is '4'", "OMPI_COMM_WORLD_SIZE is '3'");
  }

  @Test
  void eachWayReplacesTheOneFromAWeakerSource() {
    GroupConfig.Builder builder = source("ring.hosts=a:1,b:1 rank=0 size=2");
    assertThat(Layouts.of(builder.ringCoordinator("a:1"))).isInstanceOf(CoordinatorLayout.class);
    assertThat(Layouts.of(builder.addressExchange(List::of))).isInstanceOf(ExchangeLayout.class);
    assertThat(Layouts.of(builder.build().toBuilder())).isInstanceOf(ExchangeLayout.class);
    assertThat(elastic(builder.elasticStore(EMPTY_STORE)).store()).isSameAs(EMPTY_STORE);
    assertThat(elastic(builder.set("elastic.store", "jdbc")).store()).isNull();
    assertThat(Layouts.of(builder.ringHosts("a:1", "b:1"))).isInstanceOf(RingLayout.class);
  }

  @Test
  void elasticGroupHasDefaultsAndIsNeverTakenForAGroupOfOne() {
    ElasticLayout layout = elastic(source("elastic.store=Kubernetes"));

    assertThat(
            List.of(
                layout.storeLocation(),
                layout.name(),
                layout.minSize(),
                layout.maxSize(),
                layout.joinDelay()))
        .containsExactly("kubernetes", "default", 1, 1024, Duration.ofSeconds(1));
    assertThat(layout.isAlone()).isFalse();
    assertThat(layout.newMemberId())
        .startsWith(HostNameRank.thisHost())
        .isNotEqualTo(layout.newMemberId());
  }

  @Test
  void elasticSettingsAreRead() {
    ElasticLayout layout =
        elastic(
            source(
                "elastic.store=FILE:~/Rosters elastic.name=Search elastic.min-size=2 elastic.max-size=3 elastic.join-delay=0 elastic.member-id=Pod-1"));

    assertThat(layout.storeLocation())
        .isEqualTo("file:" + Path.of(System.getProperty("user.home"), "Rosters"));
    assertThat(
            List.of(
                layout.name(),
                layout.minSize(),
                layout.maxSize(),
                layout.joinDelay(),
                layout.newMemberId()))
        .containsExactly("Search", 2, 3, Duration.ZERO, "Pod-1");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ring.coordinator=a:1 ring.hosts=a:1                      | only one of the two
          ring.coordinator=a:1 elastic.store=jdbc                  | only one of the two
          ring.hostfile=h elastic.store=jdbc                       | only one of the two
          ring.coordinator=a:1 wire=mlx                            | needs a list of hosts
          elastic.store=jdbc wire=mlx                              | needs a list of hosts
          ring.coordinator=a:1 rank=0                              | no size is set
          ring.coordinator=a:1 size=2                              | no rank is set
          ring.coordinator=a:1 size=2 rank=2                       | from 0 to 1
          ring.coordinator=a:1 size=0 rank=0                       | from 1 to 1024
          ring.coordinator=a:1 size=1025 rank=0                    | from 1 to 1024
          ring.coordinator=a size=2 rank=0                         | has no port
          ring.coordinator=a:0 size=2 rank=0                       | fixed port
          ring.coordinator=0.0.0.0:1 size=2 rank=1                 | rank 1 cannot dial
          elastic.store=/var/rosters                               | Use file:FOLDER, jdbc or kubernetes
          elastic.store=file:                                      | Use file:FOLDER, jdbc or kubernetes
          elastic.store=jdbc:h2:mem;password=hunter2               | write jdbc alone
          elastic.store=jdbc elastic.min-size=3 elastic.max-size=2 | could never be up
          elastic.store=jdbc elastic.join-delay=-1                 | more than zero
          elastic.store=jdbc elastic.name=                         | it is empty
          elastic.store=jdbc elastic.member-id=pod-${POD}          | placeholder
          elastic.store=jdbc ring.advertise=0.0.0.0                | set nuvec.distributed.ring.listen
          elastic.store=jdbc ring.advertise=10.0.0.0/33            | not a CIDR block
          elastic.store=jdbc ring.advertise=eth0/8                 | not a CIDR block
          elastic.store=jdbc ring.advertise=:x                     | bad port
          elastic.store=jdbc ring.advertise=tcp://a:1              | is a URL
          elastic.store=jdbc ring.advertise=                       | is not a host
          """)
  void refusalNamesTheCause(String settings, String cause) {
    assertThatThrownBy(() -> Layouts.of(source(settings)))
        .isInstanceOf(DistributedConfigurationException.class)
        .hasMessageContainingAll("(from test.properties)", cause)
        .hasMessageNotContaining("hunter2");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ring.hosts=a:1,b:1 rank=0 size=2                      |
          ring.hosts=a:1,b:1 rank=0 ring.advertise=a            | ring.advertise is 'a'
          ring.coordinator=a:1 rank=0 size=2 elastic.min-size=2 | elastic.min-size is '2'
          elastic.store=jdbc size=4                             | size is '4'
          """)
  void settingThatTheChosenWayDoesNotUseIsWarnedOf(String settings, String named) {
    List<String> warnings = ((Selection.Chosen) select(source(settings))).warnings();

    assertThat(warnings)
        .hasSize(named == null ? 0 : 1)
        .allSatisfy(warning -> assertThat(warning).contains(named, "has no effect"));
  }

  @Test
  void aSizeThatContradictsTheListIsRefusedUnlessTheListReplacedItsCoordinator() {
    assertThatThrownBy(() -> select(source("ring.hosts=a:1,b:1 rank=0 size=3")))
        .isInstanceOf(DistributedConfigurationException.class)
        .hasMessageContainingAll("size is '3'", "lists 2");

    Selection replaced =
        select(source("ring.coordinator=a:1 rank=0 size=3").ringHosts("a:1", "b:1"));
    assertThat(((Selection.Chosen) replaced).layout().size()).isEqualTo(2);
  }

  @ParameterizedTest
  @CsvSource({"size=2", "elastic.min-size=2", "backend=jaccl elastic.store=jdbc"})
  void halfAGroupIsWarnedOf(String settings) {
    assertThat(((Selection.NotSet) select(source(settings))).partlySet()).isTrue();
  }

  private static Selection select(GroupConfig.Builder builder) {
    GroupConfig config = builder.build();
    return ConfigAccess.of(config).select(false, config.backend());
  }

  private static ElasticLayout elastic(GroupConfig.Builder builder) {
    return (ElasticLayout) Layouts.of(builder);
  }

  private static GroupConfig.Builder source(String settings) {
    Map<String, String> properties = new HashMap<>();
    for (String setting : settings.split(" ", -1)) {
      String[] nameAndValue = setting.split("=", 2);
      properties.put("nuvec.distributed." + nameAndValue[0], nameAndValue[1]);
    }
    return GroupConfig.builder().read("test.properties", properties::get);
  }
}
