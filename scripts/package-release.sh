#!/usr/bin/env bash
# package-release.sh [MAVEN_FLAG...]: builds all that a release publishes into target/release. It needs Maven and Helm.
set -euo pipefail
cd "$(dirname "$0")/.."

if ! command -v helm > /dev/null; then
  echo "helm was not found, and the chart needs it. conda-forge has it as kubernetes-helm." >&2
  exit 1
fi

mvn --quiet --batch-mode -Dquick -DskipTests -Pimage,sbom --projects extproc-server --also-make "$@" clean package
built=extproc-server/target
version=$(java -jar "$built/warmpath.jar" --version | cut -d ' ' -f 2)
name=warmpath-$version
release=target/release
tree=target/$name

mkdir -p "$release" "$tree"/{bin,lib,share}
cp bin/warmpath "$tree/bin"
cp "$built/warmpath.jar" "$tree/lib"
cp packaging/warmpath.service envoy-config/monitoring/{alerts.yaml,dashboard.json} "$tree/share"
java -cp "$built/warmpath.jar" picocli.AutoComplete --name warmpath \
  --completionScript "$tree/share/warmpath.bash" io.warmpath.server.cli.Main
git ls-files -z LICENSE README.md docs examples envoy-config/helm envoy-config/monitoring | tar --null --files-from - -cf - | tar -xf - -C "$tree"

tar --owner 0 --group 0 --numeric-owner -czf "$release/$name.tar.gz" -C target "$name"
cp "$built/warmpath.jar" "$release/$name.jar"
cp "$built/jib-image.tar" "$release/$name-image.tar"
cp "$built/bom.json" "$release/$name.cdx.json"
helm package envoy-config/helm/warmpath --version "$version" --app-version "$version" --destination "$release" > /dev/null
(cd "$release" && sha256sum warmpath-* > SHA256SUMS)
ls "$release"
