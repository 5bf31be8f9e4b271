package io.nuvec.distributed.internal.elastic;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nuvec.distributed.internal.config.HostPort;
import io.nuvec.distributed.internal.config.Secret;
import io.nuvec.distributed.internal.elastic.RecordFormat.UnreadableRecordException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RecordFormatTest {
  /** Stores hold this text, so every later release must read it. */
  private static final String FORMAT_1 =
      """
      {"format":1,"token":"5f1d0c9e","generation":7,"session":"fffffffffffffffe","members":[\
      {"process":"00000000000000a1","id":"web-1","host":"10.0.0.1","port":4000},\
      {"process":"00000000000000b2","id":"web \\"2\\"","host":"fd00::2","port":4000}],\
      "leaseMillis":30000,"renewals":12,"left":["00000000000000b2"],"claims":[[\
      {"process":"00000000000000c3","id":"web-3","host":"web-3","port":4000}]]}""";

  private static final String SECRET = "00112233445566778899aabbccddeeff";

  /** What this release writes: the same format, with more fields. */
  private static final String EXTENDED =
      """
      {"format":1,"token":"5947d7c33d783f94b3b4c1a96ebc8991",\
      "secret":"00112233445566778899aabbccddeeff","generation":7,"session":"fffffffffffffffe","members":[\
      {"process":"00000000000000a1","id":"web-1","host":"10.0.0.1","port":4000},\
      {"process":"00000000000000b2","id":"web \\"2\\"","host":"fd00::2","port":4000}],\
      "lineage":"00000000000000d4","lineageAgeMillis":90000,\
      "leaseMillis":30000,"renewals":12,"left":["00000000000000b2"],"claims":[[\
      {"process":"00000000000000c3","id":"web-3","host":"web-3","port":4000}]],\
      "endings":[{"lineage":"00000000000000e5","generation":3}]}""";

  private static final RosterRecord RECORD = record(null, Lineage.NONE, List.of());

  @Test
  void format1IsPinned() throws Exception {
    RosterRecord record =
        record(
            new Secret(SECRET),
            new Lineage(0xd4, 90_000),
            List.of(new RosterRecord.Ending(0xe5, 3)));
    assertThat(RecordFormat.write(record)).isEqualTo(EXTENDED);
    assertThat(RecordFormat.read(EXTENDED)).isEqualTo(record);
    assertThat(record.toString()).doesNotContain(SECRET);
  }

  @Test
  void aRecordOfTheLastReleaseHasNoSecretAndNoLineage() throws Exception {
    assertThat(RecordFormat.read(FORMAT_1)).isEqualTo(RECORD);
  }

  @Test
  void unknownFieldsAndWhiteSpaceAreIgnored() throws Exception {
    String text = FORMAT_1.replace("\"token\"", "\r\n \"later\": [1.5, {\"a\": null}], \"token\"");

    assertThat(RecordFormat.read(text + "\n")).isEqualTo(RECORD);
  }

  @Test
  void aNewerFormatAsksForAnUpgradeWhateverElseItHolds() {
    assertThatThrownBy(() -> RecordFormat.read("{\"members\":3,\"format\":2}"))
        .isInstanceOf(UnreadableRecordException.class)
        .hasMessageContainingAll("format 2", "Upgrade");
  }

  @Test
  void aRecordThatIsCutShortAnywhereIsDamaged() {
    for (int length = 0; length < EXTENDED.length(); length++) {
      checkDamaged(EXTENDED.substring(0, length), "");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          "format":1       | "format":0                    | 'format'
          "generation":7   | "generation":"7"              | 'generation'
          "generation":7   | "generation":-7               | 'generation'
          "generation":7   | "generation":7,"generation":8 | not valid JSON
          ccddeeff         | cc                            | 'secret'
          "members"        | "membres"                     | 'members'
          00000000000000a1 | a1                            | 'process'
          00000000000000a1 | 00000000000000b2              | twice
          "claims":[       | "claims":[[],                 | a claim is empty
          3}]}             | 3}]}{}                        | more text
          """)
  void damageIsNamed(String part, String replacement, String named) {
    checkDamaged(EXTENDED.replace(part, replacement), named);
  }

  private static RosterRecord record(
      Secret secret, Lineage lineage, List<RosterRecord.Ending> endings) {
    List<Contact> members =
        List.of(
            new Contact(0xa1, "web-1", new HostPort("10.0.0.1", 4000)),
            new Contact(0xb2, "web \"2\"", new HostPort("fd00::2", 4000)));
    List<Contact> claim = List.of(new Contact(0xc3, "web-3", new HostPort("web-3", 4000)));
    return new RosterRecord(
        secret,
        new Generation(7, -2, members, lineage),
        30_000,
        12,
        List.of(0xb2L),
        List.of(claim),
        endings);
  }

  private static void checkDamaged(String text, String named) {
    assertThatThrownBy(() -> RecordFormat.read(text))
        .isInstanceOf(UnreadableRecordException.class)
        .hasMessageContainingAll("is damaged", named)
        .hasMessageNotContaining(SECRET);
  }
}
