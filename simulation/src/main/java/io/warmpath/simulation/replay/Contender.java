package io.warmpath.simulation.replay;

import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.PolicyName;

/**
 * A policy with its settings, as one row of a report.
 *
 * @param flipsSessionAdmission whether it admits sessions if the scenario does not, and the reverse
 */
public record Contender(String label, PolicyName policy, boolean flipsSessionAdmission) {
    public static Contender of(PolicyName policy) {
        return new Contender(policy.label(), policy, false);
    }

    /** The default policy under the other choice about {@code --admit-sessions}. */
    public static Contender withOtherAdmission(Scenario scenario) {
        return new Contender(
                scenario.admission().admitsSessions() ? "no-admission" : "admit-sessions", PolicyName.WARMPATH, true);
    }

    Scenario adjust(Scenario scenario) {
        AdmissionSettings admission = scenario.admission();
        return flipsSessionAdmission
                ? scenario.admitting(admission.withSessionWait(
                        admission.admitsSessions() ? null : AdmissionSettings.DEFAULT_SESSION_WAIT))
                : scenario;
    }
}
