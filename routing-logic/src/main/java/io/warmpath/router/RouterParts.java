package io.warmpath.router;

import io.warmpath.admission.Admission;
import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Scheduler;
import io.warmpath.settings.RoutingSettings;
import java.util.concurrent.Executor;

/** What all of one router's requests share. */
record RouterParts(
        Fleet fleet,
        RoutingSettings settings,
        Placer placer,
        Admission admission,
        Scheduler scheduler,
        Executor heavyWork,
        WorkerTokenizer workerTokenizer,
        SelfCheck selfCheck,
        StoredResponses responses,
        TextDensity density) {}
