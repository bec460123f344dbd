# Two engines on one host. Each publishes its KV events on ports of its own, which vLLM takes as
#   --kv-events-config '{"enable_kv_cache_events": true, "publisher": "zmq",
#                        "endpoint": "tcp://*:5601", "replay_endpoint": "tcp://*:5701"}'
workers:
  - {address: 127.0.0.1:8001, kv_events: 5601, kv_replay: 5701}
  - {address: 127.0.0.1:8002, kv_events: 5602, kv_replay: 5702}
