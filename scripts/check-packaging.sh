#!/usr/bin/env bash
# Builds the last commit from a fresh clone, and uses the archive, the library and the image from outside it. It needs Helm.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# An empty base keeps this from needing a registry. The image's own command is then run on this machine's Java.
git clone --quiet "file://$checkout" clone
clone/scripts/package-release.sh -Dimage.base=scratch
mvn --quiet --file clone -Dquick -DskipTests --projects routing-logic --also-make install
mv clone/target/release/* clone/examples/library .
rm -rf clone

sha256sum --check --quiet SHA256SUMS
grep -q '"name" *: *"grpc-netty-shaded"' warmpath-*.cdx.json
helm template warmpath warmpath-*.tgz --set image.repository=warmpath --set config.discovery.selector=app=vllm | grep 'kind: Deployment'
mkdir 'installed here'
tar -xzf warmpath-*.tar.gz --strip-components 1 -C 'installed here'
ln -s 'installed here/bin/warmpath' warmpath
bash -c 'source "installed here/share/warmpath.bash" && complete -p warmpath'
JAVA_OPTS='-Xmx1g -Xss1m' ./warmpath demo --seconds 4 | grep 'Cache hits'

tokenizer=$(dirname "$(find "${HF_HOME:-$HOME/.cache/huggingface}" "$HOME/.cache/warmpath" -ipath '*smollm2*' -name tokenizer.json -print -quit 2> /dev/null)")
mvn --quiet --file library package exec:java | grep 'holds 32 tokens'
mvn --quiet --file library exec:java -Dexec.mainClass=example.TwoRequests -Dexec.args="$tokenizer" | grep 'reason prefix'
java -jar warmpath-*.jar replay hot-prefix --policy-jar library/target/embedded-router-1.jar --policy longest-prefix | grep longest-prefix

mkdir image
tar --warning=no-unknown-keyword -xf warmpath-*-image.tar -C image
for layer in image/*.tar.gz; do
  tar --warning=no-unknown-keyword -xf "$layer" -C image
done
grep -q '"User":"65532:65532"' image/config.json
grep -q '"Entrypoint":\["/app/bin/warmpath"]' image/config.json
sed -i "s|/app/|$work/image/app/|g" image/app/jib-classpath-file
image/app/bin/warmpath serve --version | grep 'warmpath [0-9]'
