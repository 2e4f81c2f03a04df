# Builds the nightly matrix on CPU runners, runs it on a GPU runner, and publishes the page.
# docs/reports.md says what the repository needs.
name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

# Each night is compared with the one before, so two must not overlap.
concurrency:
  group: nightly

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: ci/setup
      - name: Build a shard
        env:
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
          GPU_ARCH: ${{ vars.GPU_ARCH || 'sm_90' }}
        run: >
          .venv/bin/cuda-repros build --matrix nightly --arch "$GPU_ARCH" --shard "$SHARD/$SHARDS"
          -o build/pack --archive "build/shard-$SHARD.tar.xz"
      # As an archive, since artifacts lose the permission to execute.
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: build/shard-*.tar.xz
          retention-days: 3
          overwrite: true

  run:
    needs: build
    runs-on: [self-hosted, "${{ vars.GPU_RUNNER_LABEL || 'gpu' }}"]
    timeout-minutes: 60
    outputs:
      page: ${{ steps.page.outputs.artifact_id && format('page-{0}', github.run_attempt) }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: ci/setup
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          merge-multiple: true
          path: build/shards
      - name: Merge the shards
        run: |
          for archive in build/shards/*.tar.xz; do
            mkdir "${archive%.tar.xz}"
            tar -xf "$archive" -C "${archive%.tar.xz}" --strip-components=1
          done
          .venv/bin/cuda-repros merge build/shards/*/ -o build/pack
      - name: Fetch last night's results
        id: fetch
        uses: actions/cache/restore@v4
        with:
          path: build/nightly
          key: nightly-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: nightly-
      - name: Compare a rerun with last night, and not with its own first attempt
        if: startsWith(steps.fetch.outputs.cache-matched-key, format('nightly-{0}-', github.run_id))
        run: rm -f build/nightly/results.jsonl
      - name: Run, report and compare
        id: nightly
        env:
          HUNT_SECONDS: ${{ vars.HUNT_SECONDS }}
        run: ci/nightly build/nightly --pack build/pack --require-gpu
      - name: Keep tonight's results
        if: ${{ !cancelled() && steps.nightly.outcome != 'skipped' }}
        uses: actions/cache/save@v4
        with:
          path: build/nightly
          key: nightly-${{ github.run_id }}-${{ github.run_attempt }}
      # Artifacts outlive an attempt, so a rerun needs names of its own.
      - if: ${{ !cancelled() && steps.nightly.outcome != 'skipped' }}
        uses: actions/upload-artifact@v4
        with:
          name: results-${{ github.run_attempt }}
          path: build/nightly
      - name: Summarise
        id: summary
        if: ${{ !cancelled() && steps.nightly.outcome != 'skipped' }}
        run: cat build/nightly/report.md >>"$GITHUB_STEP_SUMMARY"
      - id: page
        if: ${{ !cancelled() && steps.summary.outcome == 'success' }}
        uses: actions/upload-pages-artifact@v3
        with:
          name: page-${{ github.run_attempt }}
          path: build/nightly/site
          retention-days: 3

  # Also after a red night, when the page matters most.
  publish:
    needs: run
    if: ${{ !cancelled() && needs.run.outputs.page }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4
        with:
          # Not this attempt's number: this job may be the only one that is run again.
          artifact_name: ${{ needs.run.outputs.page }}
