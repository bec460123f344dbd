# Engines that publish no KV events. Warmpath predicts each cache from what it has sent there.
workers:
  - 127.0.0.1:8001
  - 127.0.0.1:8002
kv_events:
  port: 0
