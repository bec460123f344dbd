# The image that `mvn -Pimage package` builds, wherever you have pushed it.
image:
  repository: warmpath
  tag: ''  # the chart's appVersion
imagePullSecrets: []

replicaCount: 2

# Warmpath's configuration file, less the ports. It needs `workers`, `discovery` or `pools`, as in
#   discovery: {inference_pool: llm}
# Running pods pick up a change by themselves.
config: {}

# A policy file, as a mapping. Empty for no queues.
policyClasses: {}

# A Secret whose keys become variables, such as HF_TOKEN, WARMPATH_SECRET and WARMPATH_STATUS_TOKEN.
envSecret: ''
env: []

# After SIGTERM, open streams get this long to end. Set it above your longest generation.
drainSeconds: 600
# Before SIGTERM, gateways get this long to learn that the pod is leaving.
preStopSeconds: 10

# The heap is half the memory limit.
resources:
  requests: {cpu: '1', memory: 2Gi}
  limits: {memory: 2Gi}

networkPolicy:
  enabled: true
  # Who may call ext_proc, which believes all that it is told. By default, this namespace's Gateway API gateways.
  gateways:
    - podSelector:
        matchExpressions: [{key: gateway.networking.k8s.io/gateway-name, operator: Exists}]
  # Who may read the metrics. By default, any pod.
  monitoring:
    - namespaceSelector: {}

podAnnotations:
  prometheus.io/scrape: 'true'
  prometheus.io/port: '9090'

# For certificates, templates or tokenizers that the configuration names.
volumes: []
volumeMounts: []

nodeSelector: {}
tolerations: []
