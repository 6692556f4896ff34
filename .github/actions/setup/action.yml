name: Set up cairn
description: Puts the cairn that this action came with on the PATH, from its release or else built

inputs:
  sha256:
    description: The checksum that the release's archive must have, in place of the one in its SHA256SUMS

runs:
  using: composite
  steps:
    - id: release
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/release.sh"
      env:
        SETUP_REPOSITORY: ${{ github.action_repository }}
        SETUP_REF: ${{ github.action_ref }}
        SETUP_SHA256: ${{ inputs.sha256 }}
    - id: source
      if: steps.release.outputs.installed != 'true'
      shell: bash
      working-directory: ${{ github.action_path }}/../../..
      run: |
        digest=$(find Cargo.* cli engine examples providers -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "digest=$digest" >> "$GITHUB_OUTPUT"
        echo "$RUNNER_TEMP/cairn/bin" >> "$GITHUB_PATH"
    - id: cache
      if: steps.release.outputs.installed != 'true'
      uses: actions/cache@v5
      with:
        path: ${{ runner.temp }}/cairn
        key: cairn-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - if: steps.release.outputs.installed != 'true' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      # Not in the checkout, whose cargo settings a pull request controls.
      working-directory: ${{ github.action_path }}/../../..
      run: cargo install --locked --path cli --root "$RUNNER_TEMP/cairn"
