groups:
  - name: warmpath
    rules:
      - alert: WarmpathAbsent
        expr: absent(warmpath_open_streams)
        for: 5m
        labels: {severity: warning}
        annotations: {summary: 'No Warmpath is being scraped, so the gateway may be balancing by itself.'}
      - alert: WarmpathSelfCheckFailing
        expr: min by (worker, check) (warmpath_self_check_agreement) <= 0.25
        for: 10m
        labels: {severity: warning}
        annotations: {summary: 'Predictions disagree with the engine. Run warmpath check --live.'}
      - alert: WarmpathEventsLost
        expr: >-
          warmpath_worker_events_connected == 0
          and warmpath_worker_healthy == 1
          and warmpath_kv_events_total > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: 'A healthy worker has stopped publishing KV events.'}
      - alert: WarmpathRoutingBlind
        expr: >-
          sum(rate(warmpath_requests_total{mode="none", reason!~"no_body|unknown_path|unknown_model|stored_response|rejected"}[5m]))
          / sum(rate(warmpath_requests_total[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: 'Over a tenth of requests are routed without their prompts. See the reasons in warmpath_requests_total.'}
      - alert: WarmpathSteeringIgnored
        expr: sum(rate(warmpath_served_elsewhere_total[5m])) / sum(rate(warmpath_requests_total[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations: {summary: 'The gateway often reaches another worker than Warmpath names. Do both know the same members?'}
      - alert: WarmpathAnswererUnknown
        expr: sum(rate(warmpath_served_by_unknown_total[5m])) / sum(rate(warmpath_requests_total[5m])) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations: {summary: 'The gateway does not say which worker answered. Run warmpath check --gateway.'}
      - alert: WarmpathUnknownPaths
        expr: sum(rate(warmpath_requests_total{reason="unknown_path"}[5m])) / sum(rate(warmpath_requests_total[5m])) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations: {summary: 'Most requests have paths whose prompts Warmpath cannot read. The log names one.'}
      - alert: WarmpathNoWorker
        expr: sum by (model) (rate(warmpath_requests_total{reason="no_healthy_worker"}[5m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations: {summary: 'Requests for a model keep finding no worker.'}
      - alert: WarmpathConfigRefused
        expr: warmpath_config_refused == 1
        for: 2m
        labels: {severity: critical}
        annotations: {summary: 'The configuration on disk was refused, and the next start would fail. The log says why.'}
      - alert: WarmpathReplicaAlone
        expr: warmpath_replica_connected == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: 'A replica cannot reach Valkey, and routes without the others.'}
      - alert: WarmpathWorkerFailing
        expr: >-
          sum by (worker) (rate(warmpath_worker_failures_total[5m]))
          / sum by (worker) (rate(warmpath_worker_responses_total[5m])) > 0.1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: 'A worker fails over a tenth of its requests. Read its log.'}
      - alert: WarmpathRecordingLosing
        expr: rate(warmpath_recorded_requests_total{result="dropped"}[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: 'The recording is losing requests, perhaps to a full disk. They are still served.'}
