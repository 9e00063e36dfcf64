# Installs the skills and plugins before Copilot's cloud agent starts. It runs only the job of this name.
# `skillpm init --github` writes it.
name: Copilot setup steps

on: workflow_dispatch

jobs:
  copilot-setup-steps:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
    env:
      # The default token reads this repository and public ones. SKILLS_TOKEN is for private sources.
      GH_TOKEN: ${{ secrets.SKILLS_TOKEN || github.token }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install skillpm
        run: pipx install @ADDRESS@
      - name: Install what the lock pins
        run: skillpm sync --locked
