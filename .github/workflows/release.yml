# A tag such as v0.1.0 publishes binaries, an image, the chart and install.yaml, all under the
# name of the repository that it runs in.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

jobs:
  names:
    runs-on: ubuntu-latest
    outputs:
      version: ${{ steps.names.outputs.version }}
      image: ${{ steps.names.outputs.image }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Check that the tag is the version of the crates and the chart
        id: names
        run: |
          version=${GITHUB_REF_NAME#v}
          grep -qxF "version = \"$version\"" Cargo.toml
          grep -qxF "version: $version" deploy/chart/Chart.yaml
          grep -qxF "appVersion: $version" deploy/chart/Chart.yaml
          echo "version=$version" >>"$GITHUB_OUTPUT"
          echo "image=ghcr.io/${GITHUB_REPOSITORY,,}" >>"$GITHUB_OUTPUT"

  binaries:
    needs: names
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu}
          - {runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu}
          - {runner: macos-latest, target: aarch64-apple-darwin}
          - {runner: macos-latest, target: x86_64-apple-darwin}
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: |
          rustup toolchain install stable --profile minimal --target "$TARGET"
          # Static on Linux, so that it runs with a C library older than the runner's.
          [[ $TARGET != *linux* ]] || export RUSTFLAGS='-C target-feature=+crt-static -C relocation-model=static'
          cargo +stable build --release --locked --package podgate --target "$TARGET"
          cp "target/$TARGET/release/podgate" .
          tar -czf "podgate-$TARGET.tar.gz" podgate LICENSE
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: podgate-*.tar.gz

  images:
    needs: names
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, arch: amd64}
          - {runner: ubuntu-24.04-arm, arch: arm64}
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
      packages: write
    env:
      IMAGE: ${{ needs.names.outputs.image }}:${{ needs.names.outputs.version }}-${{ matrix.arch }}
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: |
          docker build --file Containerfile --tag "$IMAGE" \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
          docker run --rm --read-only "$IMAGE" --version
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker push "$IMAGE"

  publish:
    needs: [names, binaries, images]
    runs-on: ubuntu-latest
    permissions:
      contents: write
      packages: write
      id-token: write
      attestations: write
    env:
      REPOSITORY: ${{ needs.names.outputs.image }}
      VERSION: ${{ needs.names.outputs.version }}
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: azure/setup-helm@v4
      - uses: actions/download-artifact@v4
        with:
          path: dist
          pattern: "*-*-*"
          merge-multiple: true
      - name: Join the images
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker buildx imagetools create --tag "$REPOSITORY:$VERSION" "$REPOSITORY:$VERSION"-{amd64,arm64}
      - name: Publish the chart, with this image as its default
        run: |
          sed -i -e '/# Required: build/d' -e "s|^  repository: .*|  repository: $REPOSITORY|" deploy/chart/values.yaml
          tar -xzf dist/podgate-x86_64-unknown-linux-gnu.tar.gz podgate
          PODGATE=$PWD/podgate IMAGE=$REPOSITORY deploy/generate
          cp deploy/install.yaml deploy/policy.schema.json dist/
          helm package deploy/chart --destination dist
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          helm push "dist/podgate-$VERSION.tgz" "oci://$REPOSITORY/charts"
      - uses: actions/attest-build-provenance@v2
        with:
          subject-path: dist/*
      - name: Publish the release
        run: |
          checksums=$(cd dist && sha256sum -- *)
          echo "$checksums" >dist/SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
