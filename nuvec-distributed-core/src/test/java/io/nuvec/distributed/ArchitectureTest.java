package io.nuvec.distributed;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.nuvec.distributed.internal.util.Uninlined;
import java.lang.invoke.MethodHandle;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the layers that docs/architecture.md describes. */
class ArchitectureTest {
  private static final String ROOT = "io.nuvec.distributed";

  /** Each uses only those before it, which also rules out cycles. */
  private static final List<String> LAYERS =
      Stream.of(
              ".internal.util",
              ".internal.memory",
              "",
              ".elastic",
              ".internal.store",
              ".elastic.jdbc",
              ".internal.config",
              ".config",
              ".internal.net",
              ".internal.link",
              ".internal.engine",
              ".internal.collective",
              ".internal.monitor",
              ".internal.group",
              ".internal.mlx",
              ".internal.rendezvous",
              ".internal.rdma",
              ".rdma",
              ".internal.elastic",
              ".internal.lifecycle",
              ".registry",
              ".testing",
              ".cli",
              ".state",
              ".mlx",
              ".djl",
              ".spark")
          .map(suffix -> ROOT + suffix)
          .toList();

  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages(ROOT);

  @Test
  void noHandleForAnUninlinedCallIsAConstant() {
    assertThat(
            CLASSES.get(Uninlined.class).getMethodCallsToSelf().stream()
                .flatMap(call -> call.getOriginOwner().getFields().stream())
                .filter(field -> field.getRawType().isEquivalentTo(MethodHandle.class)))
        .isNotEmpty()
        .noneMatch(field -> field.getModifiers().contains(JavaModifier.FINAL));
  }

  @Test
  void nothingAsksForACollection() {
    noClasses()
        .should()
        .callMethod(System.class, "gc")
        .orShould()
        .callMethod(Runtime.class, "gc")
        .check(CLASSES);
  }

  @Test
  void everyPackageIsALayer() {
    assertThat(CLASSES.stream().map(JavaClass::getPackageName).distinct()).isSubsetOf(LAYERS);
  }

  @Test
  void aLayerUsesOnlyThoseBeforeIt() {
    for (int i = 0; i < LAYERS.size() - 1; i++) {
      noClasses()
          .that()
          .resideInAnyPackage(LAYERS.subList(0, i + 1).toArray(String[]::new))
          .should()
          .dependOnClassesThat()
          .resideInAPackage(LAYERS.get(i + 1))
          .check(CLASSES);
    }
  }

  @Test
  void integrationsUseOnlyThePublicApiAndOnlyDjlUsesAnother() {
    for (String integration : List.of(".state", ".mlx", ".djl", ".spark")) {
      noClasses()
          .that()
          .resideOutsideOfPackages(
              ROOT + integration, ROOT + (integration.equals(".state") ? ".djl" : integration))
          .should()
          .dependOnClassesThat()
          .resideInAPackage(ROOT + integration)
          .check(CLASSES);
      noClasses()
          .that()
          .resideInAPackage(ROOT + integration)
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(ROOT + ".internal..", ROOT + ".cli")
          .allowEmptyShould(true)
          .check(CLASSES);
    }
  }

  @Test
  void optionalLibrariesStayWhereTheyAreNeeded() {
    noClasses()
        .that()
        .resideOutsideOfPackage(ROOT + ".internal.rdma")
        .and()
        .doNotHaveSimpleName("DirectViews")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("com.sun.jna..")
        .check(CLASSES);
    onlyIn(".internal.store", "io.fabric8..");
    onlyIn(".elastic.jdbc", "java.sql..");
    onlyIn(".elastic.jdbc", "com.zaxxer..");
    onlyIn(".cli", "picocli..");
    onlyIn(".djl", "ai.djl..");
    onlyIn(".spark", "org.apache.spark..");
    onlyIn(".spark", "scala..");
  }

  private static void onlyIn(String layer, String library) {
    noClasses()
        .that()
        .resideOutsideOfPackage(ROOT + layer)
        .should()
        .dependOnClassesThat()
        .resideInAPackage(library)
        .check(CLASSES);
  }
}
