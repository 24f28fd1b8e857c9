# Add to .gitlab-ci.yml, and put memviz's wheel in wheels/.
memory:
  tags: [gpu] # a runner with a GPU and PyTorch
  before_script:
    - python -m pip install --no-index --find-links wheels --target .memviz memviz
    - mkdir -p memory
  script:
    # The check must run after an OOM too, so a failure waits until the last line.
    - status=0
    - .memviz/bin/memviz record -o snapshots -- python train.py || status=$?
    - set -- --no-oom
    - if [ -f memory-baseline.json ]; then set -- "$@" --baseline memory-baseline.json --max-growth 2%; fi
    - .memviz/bin/memviz check snapshots "$@" -o memory/junit.xml
    - exit "$status"
  after_script:
    - set --
    - if [ -f memory-baseline.json ]; then set -- --baseline memory-baseline.json; fi
    - .memviz/bin/memviz report snapshots "$@" -o memory/report.html || true
    - .memviz/bin/memviz stats snapshots -o memory/memory-baseline.json
  artifacts:
    when: always
    expose_as: Memory report
    paths: [memory/]
    reports:
      junit: memory/junit.xml
