apiVersion: v2
name: warmpath
description: Cache-aware LLM routing for Envoy and Istio gateways
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.30.0-0'
