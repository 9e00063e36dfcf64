# Checks the skills of a pull request, and shows their changed text in the job's summary.
# `skillpm init --github` writes it.
name: Check skills

on: pull_request

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    env:
      # The default token reads this repository and public ones. SKILLS_TOKEN is for private sources.
      GH_TOKEN: ${{ secrets.SKILLS_TOKEN || github.token }}
    steps:
      - uses: actions/checkout@v5
        with:
          # HEAD is the pull request merged into its base branch, so HEAD^ is that branch.
          fetch-depth: 2
          persist-credentials: false
      - name: Install skillpm
        run: pipx install @ADDRESS@
      - name: Install what the lock pins
        run: skillpm sync --locked
      - name: Ask each source
        run: skillpm verify --upstream
      - name: Audit
        run: skillpm audit --format github
      - name: Show what changed
        if: ${{ !cancelled() }}
        run: skillpm diff --base HEAD^ --format markdown >> "$GITHUB_STEP_SUMMARY"
