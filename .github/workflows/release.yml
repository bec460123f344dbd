# Publishes a tag such as v0.2.0. The image is pushed only if the repository has the variable IMAGE, and the secrets
# IMAGE_USER and IMAGE_PASSWORD.
name: Release
on:
  push:
    tags: ['v*']
permissions:
  contents: write
jobs:
  release:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
      - run: .ci/run
      - run: scripts/package-release.sh
      - name: Check that the tag is the version
        run: test -f "target/release/warmpath-${GITHUB_REF_NAME#v}.tar.gz"
      - name: Push the image
        if: vars.IMAGE != ''
        env:
          IMAGE: ${{ vars.IMAGE }}
          IMAGE_USER: ${{ secrets.IMAGE_USER }}
          IMAGE_PASSWORD: ${{ secrets.IMAGE_PASSWORD }}
        run: |
          docker load --input target/release/warmpath-*-image.tar
          docker login "${IMAGE%%/*}" --username "$IMAGE_USER" --password-stdin <<< "$IMAGE_PASSWORD"
          docker tag "warmpath:${GITHUB_REF_NAME#v}" "$IMAGE:${GITHUB_REF_NAME#v}"
          docker push "$IMAGE:${GITHUB_REF_NAME#v}"
      - name: Publish the files
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes target/release/*
