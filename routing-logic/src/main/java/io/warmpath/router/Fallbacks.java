package io.warmpath.router;

import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerId;
import java.util.ArrayList;
import java.util.List;

/** The servers that the proxy should try if the chosen one refuses the connection. */
final class Fallbacks {
    private Fallbacks() {}

    /** The least busy other servers that would understand the same request for a rank. */
    static List<String> among(List<Offer> offers, Worker chosen, int most) {
        List<String> taken = new ArrayList<>(most);
        while (taken.size() < most) {
            String best = null;
            int fewest = Integer.MAX_VALUE;
            for (Offer offer : offers) {
                WorkerId other = offer.worker().id();
                int requests = offer.worker().load().activeRequests();
                if (requests < fewest
                        && (chosen.id().rank().isEmpty() || chosen.id().rank().equals(other.rank()))
                        && !other.address().equals(chosen.id().address())
                        && !taken.contains(other.address())) {
                    best = other.address();
                    fewest = requests;
                }
            }
            if (best == null) {
                break;
            }
            taken.add(best);
        }
        return List.copyOf(taken);
    }
}
