#!/usr/bin/env bash
# fetch-cluster-tools.sh FOLDER: gets the programs and schemas of the tests that `mvn -Pcluster verify` runs.
# It needs micromamba, Go, and Debian's apt-get. What is already in FOLDER is kept.
set -euo pipefail
mkdir -p "$1"
cd "$1"

[ -x bin/kube-apiserver ] || micromamba create --quiet --yes --allow-softlinks --prefix "$PWD/conda" --channel conda-forge \
  kubernetes-{server,client,node}=1.34.3 etcd=3.4.16 kubernetes-helm=4.2.0 valkey-server=9.1.0
mkdir -p bin schemas
for program in kube-apiserver kubectl etcd helm valkey-server valkey-cli; do
  ln -sf "../conda/bin/$program" bin/
done

# conda-forge's Prometheus comes without promtool. Debian drops superseded versions, so this one cannot be pinned.
if [ ! -x bin/promtool ]; then
  apt-get download --quiet prometheus
  dpkg-deb --extract prometheus_*.deb prometheus
  rm prometheus_*.deb
  ln -sf ../prometheus/usr/bin/prometheus ../prometheus/usr/bin/promtool bin/
fi

# These modules want a newer Go than most machines have.
export GOTOOLCHAIN=go1.27.4

# module NAME@VERSION: prints the folder of a Go module.
module() {
  go mod download "$1"
  echo "$(go env GOMODCACHE)/$1"
}

[ -x bin/pd-sidecar ] || go build -C "$(module github.com/llm-d/llm-d-router@v1.0.0)" -o "$PWD/bin/pd-sidecar" ./cmd/pd-sidecar

if [ ! -f schemas/customresourcedefinitions.gen.yaml ]; then
  install -m 644 -t schemas \
    "$(module github.com/envoyproxy/gateway@v1.10.0)"/charts/gateway-helm/charts/crds/crds/generated/*_{backendtraffic,clienttraffic,envoyextension}policies.yaml \
    "$(module sigs.k8s.io/gateway-api@v1.5.1)"/config/crd/standard/*_{httproutes,backendtlspolicies}.yaml \
    "$(module sigs.k8s.io/gateway-api-inference-extension@v1.6.2)"/config/crd/bases/*_inferencepools.yaml \
    "$(module github.com/kedacore/keda/v2@v2.21.2)"/config/crd/bases/keda.sh_scaledobjects.yaml \
    "$(module istio.io/api@v1.32.0)"/kubernetes/customresourcedefinitions.gen.yaml
fi
