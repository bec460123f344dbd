package io.warmpath.router;

import io.warmpath.admission.Admission;
import io.warmpath.admission.QueueMeter;
import io.warmpath.fleet.Fleet;
import io.warmpath.prompt.RecentConversations;
import io.warmpath.settings.RoutingSettings;
import io.warmpath.time.TimeSource;
import java.util.concurrent.Executor;

/** What all of one router's requests share. A request keeps the settings that it arrived under. */
record RouterParts(
        Fleet fleet,
        Rosters rosters,
        RoutingSettings settings,
        Policies policies,
        Placer placer,
        Admission admission,
        Vacancies vacancies,
        TimeSource scheduler,
        Executor heavyWork,
        WorkerTokenizer workerTokenizer,
        SelfCheck selfCheck,
        StoredResponses responses,
        TextDensity density,
        RecentConversations conversations,
        RouterListener watcher) {
    /** Queues are kept unless their rules have changed. */
    RouterParts with(RoutingSettings changed, QueueMeter.Source meters) {
        boolean sameQueues = changed.admission().equals(settings.admission());
        boolean sameWaits =
                changed.steering().waitByModel().equals(settings.steering().waitByModel());
        return new RouterParts(
                fleet,
                rosters,
                changed,
                new Policies(changed),
                placer,
                sameQueues ? admission : new Admission(changed.admission(), scheduler, meters),
                sameWaits ? vacancies : new Vacancies(changed, scheduler, meters),
                scheduler,
                heavyWork,
                workerTokenizer,
                new SelfCheck(changed.selfCheck(), scheduler, heavyWork, workerTokenizer),
                responses,
                density,
                conversations,
                watcher);
    }
}
