package io.warmpath.server.engine.events;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class EventLoopTest {
    @Test
    void anErrorInOneTaskStopsNoOther() throws InterruptedException {
        CountDownLatch ran = new CountDownLatch(1);
        try (EventLoop loop = new EventLoop()) {
            loop.wake(now -> {
                throw new NoClassDefFoundError("as this test intends");
            });
            loop.wake(now -> {
                ran.countDown();
                return EventLoop.IDLE;
            });
            assertThat(ran.await(30, TimeUnit.SECONDS)).isTrue();
        }
    }
}
