name: Set up cairn
description: Builds the cairn that this action came with, caches it, and puts it on the PATH

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      working-directory: ${{ github.action_path }}/../../..
      run: |
        digest=$(find Cargo.* cli engine examples providers -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "digest=$digest" >> "$GITHUB_OUTPUT"
        echo "$RUNNER_TEMP/cairn/bin" >> "$GITHUB_PATH"
    - id: cache
      uses: actions/cache@v5
      with:
        path: ${{ runner.temp }}/cairn
        key: cairn-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      # Not in the checkout, whose cargo settings a pull request controls.
      working-directory: ${{ github.action_path }}/../../..
      run: cargo install --locked --path cli --root "$RUNNER_TEMP/cairn"
