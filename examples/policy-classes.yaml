# Classes for chat, agents and batch: warmpath serve --policy-classes examples/policy-classes.yaml
# Thresholds are shares of an engine's batch and of its KV cache, so they suit any size of GPU.
default_policy_class: chat
policy_classes:
  # Waits only when chat alone has swamped the fleet, and then fails fast.
  - name: chat
    quantum: 16000
    prefill_busy_threshold_frac: 8
    slo_ttft_ms: 5000
    controlled_delay: true
  # Turns that are mostly cached go first.
  - name: agents
    quantum: 4000
    queue_policy: wspt
    prefill_busy_threshold_frac: 1
    decode_busy_threshold_frac: 0.85
    request_queue_limit_per_worker: 64
  # Fills the gaps: it goes only to a worker with no prefill to do and room for chat.
  - name: batch
    quantum: 1000
    queue_policy: fcfs
    prefill_busy_threshold_frac: 0
    decode_busy_threshold_frac: 0.7
    request_queue_limit_per_worker: 64
