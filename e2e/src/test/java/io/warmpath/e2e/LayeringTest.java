package io.warmpath.e2e;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.equivalentTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.warmpath.api.Router;
import io.warmpath.router.RouterBuilder;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.util.concurrent.ThreadLocalRandom;
import org.junit.jupiter.api.Test;

/** Which packages may use which. */
class LayeringTest {
    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .withImportOption(location -> !location.contains("-tests.jar"))
            .importPackages("io.warmpath");

    private static final String[] ROUTING_LOGIC = {
        "io.warmpath.api..",
        "io.warmpath.settings..",
        "io.warmpath.jinja..",
        "io.warmpath.prompt..",
        "io.warmpath.index..",
        "io.warmpath.fleet..",
        "io.warmpath.policy..",
        "io.warmpath.flowcontrol..",
        "io.warmpath.gain..",
        "io.warmpath.hashing..",
        "io.warmpath.picker..",
        "io.warmpath.reservation..",
        "io.warmpath.selfcheck..",
        "io.warmpath.sessions..",
        "io.warmpath.engine..",
        "io.warmpath.time..",
        "io.warmpath.log..",
        "io.warmpath.router.."
    };

    @Test
    void modulesDependOnlyOnThoseBelow() {
        layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .ensureAllClassesAreContainedInArchitecture()
                .layer("extproc-server")
                .definedBy("io.warmpath.server..")
                .layer("envoy-config")
                .definedBy("io.warmpath.gateway..")
                .layer("simulation")
                .definedBy("io.warmpath.simulation..")
                .layer("routing-logic")
                .definedBy(ROUTING_LOGIC)
                .whereLayer("extproc-server")
                .mayNotBeAccessedByAnyLayer()
                .whereLayer("envoy-config")
                .mayOnlyBeAccessedByLayers("extproc-server")
                .whereLayer("routing-logic")
                .mayNotAccessAnyLayer()
                .check(PRODUCT);
    }

    @Test
    void packagesFormNoCycles() {
        slices().matching("io.warmpath.(**)")
                .should()
                .beFreeOfCycles()
                .ignoreDependency(Router.class, RouterBuilder.class)
                .check(PRODUCT);
    }

    @Test
    void theApiNeedsNothingButTheBuilder() {
        noClasses()
                .that()
                .resideInAPackage("io.warmpath.api")
                .should()
                .dependOnClassesThat(resideInAPackage("io.warmpath..")
                        .and(resideOutsideOfPackage("io.warmpath.api"))
                        .and(not(equivalentTo(RouterBuilder.class))))
                .check(PRODUCT);
    }

    @Test
    void routingLogicKnowsNoTransport() {
        noClasses()
                .that()
                .resideInAnyPackage(ROUTING_LOGIC)
                .should()
                .dependOnClassesThat(resideInAnyPackage(
                                "java.net..",
                                "com.sun.net..",
                                "io.grpc..",
                                "io.envoyproxy..",
                                "org.zeromq..",
                                "io.fabric8..",
                                "io.prometheus..")
                        .and(not(equivalentTo(URLEncoder.class)))
                        .and(not(equivalentTo(URLDecoder.class))))
                .check(PRODUCT);
    }

    @Test
    void routingLogicIsGivenItsClockAndRandomness() {
        noClasses()
                .that()
                .resideInAnyPackage(ROUTING_LOGIC)
                .and()
                .doNotHaveSimpleName("SystemTime")
                .should()
                .callMethod(System.class, "nanoTime")
                .orShould()
                .callMethod(System.class, "currentTimeMillis")
                .orShould()
                .callMethod(Instant.class, "now")
                .orShould()
                .callMethod(ZonedDateTime.class, "now")
                .orShould()
                .callMethod(Math.class, "random")
                .orShould()
                .callMethod(ThreadLocalRandom.class, "current")
                .check(PRODUCT);
    }

    @Test
    void onlyTheRegistryKnowsAnEnginesPackage() {
        noClasses()
                .that()
                .resideOutsideOfPackage("io.warmpath.engine.*")
                .should()
                .dependOnClassesThat(resideInAPackage("io.warmpath.engine.*")
                        .and(resideOutsideOfPackage("io.warmpath.engine.registry")))
                .check(PRODUCT);
    }

    @Test
    void onlyExtProcSpeaksEnvoysProtocol() {
        noClasses()
                .that()
                .resideOutsideOfPackage("io.warmpath.server.extproc..")
                .should()
                // gRPC's utilities include the managers of reloadable certificates.
                .dependOnClassesThat(
                        resideInAnyPackage("io.envoyproxy..", "io.grpc..").and(resideOutsideOfPackage("io.grpc.util")))
                .check(PRODUCT);
    }

    @Test
    void onlyTheDemoUsesTheSimulation() {
        noClasses()
                .that()
                .resideOutsideOfPackages(
                        "io.warmpath.simulation..", "io.warmpath.server.demo..", "io.warmpath.server.cli..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("io.warmpath.simulation..")
                .check(PRODUCT);
    }
}
