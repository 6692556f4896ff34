name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      BINARY: cairn${{ matrix.suffix }}
      ARCHIVE: cairn-${{ github.ref_name }}-${{ matrix.target }}.tar.gz
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup update stable
      - run: cargo build --release --locked -p cairn
      - name: Check that the tag is the version, by which the setup action finds the release
        run: test "$("target/release/$BINARY" --version)" = "cairn ${GITHUB_REF_NAME#v}"
      - name: Run the Batch example on the sandbox
        run: |
          "target/release/$BINARY" -C examples/batch apply --sandbox --yes
          "target/release/$BINARY" -C examples/batch plan --sandbox --detailed-exitcode
      - run: tar -czf "$ARCHIVE" LICENSE README.md -C target/release "$BINARY"
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: ${{ env.ARCHIVE }}

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - run: |
          sha256sum -- *.tar.gz > SHA256SUMS
          echo "$GITHUB_SHA" > COMMIT
          gh release create "$GITHUB_REF_NAME" --generate-notes ./*.tar.gz SHA256SUMS COMMIT
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
