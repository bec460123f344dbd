# A model whose prompts no Jinja template describes, such as gpt-oss or Mistral's.
# Warmpath asks a worker for each request's tokens, which costs a round trip.
workers:
  - {address: 127.0.0.1:8001, kv_events: 5601}
  - {address: 127.0.0.1:8002, kv_events: 5602}
models:
  chat:
    tokenizer: worker
