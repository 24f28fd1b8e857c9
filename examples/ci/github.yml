# Save as .github/workflows/memory.yml, and put memviz's wheel in wheels/.
name: GPU memory

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  memory:
    runs-on: self-hosted # one with a GPU and PyTorch
    steps:
      - uses: actions/checkout@v4

      - name: Install memviz
        run: |
          python -m pip install --no-index --find-links wheels --target "$RUNNER_TEMP/memviz" memviz
          echo "$RUNNER_TEMP/memviz/bin" >> "$GITHUB_PATH"

      - name: Record a few training steps
        run: memviz record -o snapshots -- python train.py

      - name: Check
        if: ${{ !cancelled() }}
        run: |
          set -- --no-oom
          if [ -f memory-baseline.json ]; then set -- "$@" --baseline memory-baseline.json --max-growth 2%; fi
          memviz check snapshots "$@" --format github

      - name: Report
        if: ${{ !cancelled() }}
        run: |
          mkdir -p memory
          if [ -f memory-baseline.json ]; then set -- --baseline memory-baseline.json; fi
          status=0
          memviz report snapshots "$@" --format markdown >> "$GITHUB_STEP_SUMMARY" || status=$?
          memviz report snapshots "$@" -o memory/report.html || status=$?
          memviz stats snapshots -o memory/memory-baseline.json
          exit "$status"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: memory
          path: memory
