- id: skillpm-sync
  name: sync Agent Skills
  entry: skillpm sync --hook -q
  language: python
  stages: [post-checkout, post-merge, post-rewrite]
  always_run: true
  pass_filenames: false
- id: skillpm-verify
  name: verify Agent Skills
  entry: skillpm verify
  language: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
- id: skillpm-validate
  name: validate Agent Skills
  entry: skillpm validate
  language: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
