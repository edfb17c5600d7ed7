name: performance
on: pull_request
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # the pull request's merge commit, and its parents
          submodules: true
      - run: sudo make -C third_party/proflua setup install && sudo ldconfig
      - run: sh ci/gate.sh HEAD^1
      - if: always()
        run: if [ -f gate.md ]; then cat gate.md >> "$GITHUB_STEP_SUMMARY"; fi
