# For promtool. Each alert is silent after 20 healthy minutes, and fires 20 minutes into its fault.
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'warmpath_open_streams', values: 0x20 stale}
    alert_rule_test:
      - {alertname: WarmpathAbsent, eval_time: 20m, exp_alerts: []}
      - alertname: WarmpathAbsent
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: 'No Warmpath is being scraped, so the gateway may be balancing by itself.'}
  - interval: 1m
    input_series:
      - {series: 'warmpath_self_check_agreement{worker="a", check="token_ids"}', values: 0.875x20 0x20}
    alert_rule_test:
      - {alertname: WarmpathSelfCheckFailing, eval_time: 20m, exp_alerts: []}
      - alertname: WarmpathSelfCheckFailing
        eval_time: 40m
        exp_alerts:
          - exp_labels: {worker: a, check: token_ids, severity: warning}
            exp_annotations: {summary: 'Predictions disagree with the engine. Run warmpath check --live.'}
  - interval: 1m
    input_series:
      - {series: 'warmpath_worker_events_connected{worker="a"}', values: 1x20 0x20}
      - {series: 'warmpath_worker_healthy{worker="a"}', values: 1x41}
      - {series: 'warmpath_kv_events_total{worker="a"}', values: 7x41}
      - {series: 'warmpath_worker_events_connected{worker="without-events"}', values: 0x41}
      - {series: 'warmpath_worker_healthy{worker="without-events"}', values: 1x41}
      - {series: 'warmpath_kv_events_total{worker="without-events"}', values: 0x41}
    alert_rule_test:
      - {alertname: WarmpathEventsLost, eval_time: 20m, exp_alerts: []}
      - alertname: WarmpathEventsLost
        eval_time: 40m
        exp_alerts:
          - exp_labels: {worker: a, severity: warning}
            exp_annotations: {summary: 'A healthy worker has stopped publishing KV events.'}
  - interval: 1m
    input_series:
      - {series: 'warmpath_requests_total{mode="events", reason="prefix"}', values: 0+100x41}
      - {series: 'warmpath_requests_total{mode="none", reason="no_body"}', values: 0+100x41}
      - {series: 'warmpath_requests_total{mode="none", reason="template_error"}', values: 0+1x20 20+100x20}
    alert_rule_test:
      - {alertname: WarmpathRoutingBlind, eval_time: 20m, exp_alerts: []}
      - alertname: WarmpathRoutingBlind
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: 'Over a tenth of requests are routed without their prompts. See the reasons in warmpath_requests_total.'}
  - interval: 1m
    input_series:
      - {series: 'warmpath_requests_total', values: 0+100x41}
      - {series: 'warmpath_served_elsewhere_total', values: 0+1x20 20+30x20}
    alert_rule_test:
      - {alertname: WarmpathSteeringIgnored, eval_time: 20m, exp_alerts: []}
      - alertname: WarmpathSteeringIgnored
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: 'The gateway often reaches another worker than Warmpath names. Do both know the same members?'}
  - interval: 1m
    input_series:
      - {series: 'warmpath_requests_total{model="chat", reason="no_healthy_worker"}', values: 0 1x19 1+5x20}
    alert_rule_test:
      - {alertname: WarmpathNoWorker, eval_time: 20m, exp_alerts: []}
      - alertname: WarmpathNoWorker
        eval_time: 40m
        exp_alerts:
          - exp_labels: {model: chat, severity: critical}
            exp_annotations: {summary: 'Requests for a model keep finding no worker.'}
  - interval: 1m
    input_series:
      - {series: 'warmpath_config_refused', values: 0x20 1x20}
    alert_rule_test:
      - {alertname: WarmpathConfigRefused, eval_time: 20m, exp_alerts: []}
      - alertname: WarmpathConfigRefused
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: 'The configuration on disk was refused, and the next start would fail. The log says why.'}
  - interval: 1m
    input_series:
      - {series: 'warmpath_replica_connected', values: 1x20 0x20}
    alert_rule_test:
      - {alertname: WarmpathReplicaAlone, eval_time: 20m, exp_alerts: []}
      - alertname: WarmpathReplicaAlone
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: 'A replica cannot reach Valkey, and routes without the others.'}
  - interval: 1m
    input_series:
      - {series: 'warmpath_requests_total', values: 0+100x41}
      - {series: 'warmpath_served_by_unknown_total', values: 0+1x20 20+100x20}
    alert_rule_test:
      - {alertname: WarmpathAnswererUnknown, eval_time: 20m, exp_alerts: []}
      - alertname: WarmpathAnswererUnknown
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: 'The gateway does not say which worker answered. Run warmpath check --gateway.'}
  - interval: 1m
    input_series:
      - {series: 'warmpath_requests_total{reason="prefix"}', values: 0+10x41}
      - {series: 'warmpath_requests_total{reason="unknown_path"}', values: 0+1x20 20+100x20}
    alert_rule_test:
      - {alertname: WarmpathUnknownPaths, eval_time: 20m, exp_alerts: []}
      - alertname: WarmpathUnknownPaths
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: 'Most requests have paths whose prompts Warmpath cannot read. The log names one.'}
  - interval: 1m
    input_series:
      - {series: 'warmpath_worker_failures_total{worker="a", cause="stall"}', values: 0+1x20 20+30x20}
      - {series: 'warmpath_worker_responses_total{worker="a", outcome="answered"}', values: 0+100x41}
      - {series: 'warmpath_recorded_requests_total{result="dropped"}', values: 0x20 0+5x20}
    alert_rule_test:
      - {alertname: WarmpathWorkerFailing, eval_time: 20m, exp_alerts: []}
      - {alertname: WarmpathRecordingLosing, eval_time: 20m, exp_alerts: []}
      - alertname: WarmpathWorkerFailing
        eval_time: 40m
        exp_alerts:
          - exp_labels: {worker: a, severity: warning}
            exp_annotations: {summary: 'A worker fails over a tenth of its requests. Read its log.'}
      - alertname: WarmpathRecordingLosing
        eval_time: 40m
        exp_alerts:
          - exp_labels: {result: dropped, severity: warning}
            exp_annotations: {summary: 'The recording is losing requests, perhaps to a full disk. They are still served.'}
