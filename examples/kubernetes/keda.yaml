# Scales the Deployment "vllm-chat" by the demand that Warmpath sees, down to zero and back.
# Warmpath's configuration declares the model, so that its requests wait for the first pod:
#   models: {chat: {wait_for_worker_ms: 300000}}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: vllm-chat}
spec:
  scaleTargetRef: {name: vllm-chat}
  minReplicaCount: 0
  maxReplicaCount: 8
  pollingInterval: 5
  cooldownPeriod: 900
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.monitoring:9090
        # Over a minute, so that short requests between two scrapes of an idle model still count.
        query: >-
          sum(max_over_time(warmpath_model_demand{model="chat"}[1m]))
          + (sum(rate(warmpath_requests_total{model="chat"}[1m])) > bool 0 or vector(0))
        threshold: '32'  # requests for each pod
