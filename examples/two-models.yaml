# Two models behind one gateway. A request goes only to workers that serve its model.
# Warmpath asks each worker. With 'models', Envoy keeps requests with their models while Warmpath is down too.
workers:
  - {address: 127.0.0.1:8001, kv_events: 5601, models: [chat]}
  - {address: 127.0.0.1:8002, kv_events: 5602, models: [chat]}
  - {address: 127.0.0.1:8003, kv_events: 5603, models: [code]}
  - {address: 127.0.0.1:8004, kv_events: 5604, models: [code]}
