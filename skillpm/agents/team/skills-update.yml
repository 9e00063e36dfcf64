# Opens a pull request each week in which a skill has changed upstream, or renews the one that is open.
# `skillpm init --github` writes it.
name: Update skills

on:
  schedule:
    - cron: "17 6 * * 1"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

concurrency: update-skills

jobs:
  update:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    env:
      # With the default token, other workflows do not start by themselves on the pull request.
      GH_TOKEN: ${{ secrets.SKILLS_TOKEN || github.token }}
      BRANCH: update-skills
    steps:
      - uses: actions/checkout@v5
        with:
          token: ${{ secrets.SKILLS_TOKEN || github.token }}
      - name: Install skillpm
        run: pipx install @ADDRESS@
      - name: Move the pins
        # --yes takes new capabilities and hooks, which the pull request lists for its reviewer. A policy still holds.
        run: |
          set -o pipefail
          skillpm update --yes 2>&1 | tee "$RUNNER_TEMP/update.log"
      - name: Open the pull request
        # A skill that was held fails the job, and the others are still proposed.
        if: ${{ !cancelled() }}
        run: |
          git add --all
          if git diff --cached --quiet; then
            echo "No pin has moved."
            exit 0
          fi
          body="$RUNNER_TEMP/body.md"
          skillpm diff --base HEAD --format markdown > "$body"
          # The lock does not show what was held. Indented lines are code, which mentions nobody.
          if grep --quiet '^error: ' "$RUNNER_TEMP/update.log"; then
            printf '\n## Held\n\n' >> "$body"
            sed -n 's/^error: /    /p' "$RUNNER_TEMP/update.log" | head -c 5000 >> "$body"
          fi

          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git commit --quiet --message "Update skills"
          git push --force origin "HEAD:refs/heads/$BRANCH"

          # A fork's pull request can have a branch of the same name.
          number=$(gh pr list --head "$BRANCH" --state open --json number,isCrossRepository \
            --jq 'map(select(.isCrossRepository | not))[0].number // empty')
          if [ -n "$number" ]; then
            gh pr edit "$number" --body-file "$body"
          else
            gh pr create --head "$BRANCH" --base "$GITHUB_REF_NAME" --title "Update skills" --body-file "$body"
          fi
