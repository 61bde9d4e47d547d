# Any change to the source can make a page stale, so both hooks always run and take their pages from `args`.
# They are verbose so that what they skip is seen on a commit that passes.
- id: docagent-readme
  name: docagent refresh
  description: Updates the marked sections of README.md. Calls a model only if args has --model.
  entry: docagent refresh --hook
  language: python
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: docagent-check
  name: docagent check
  description: Runs the examples in the documentation, and checks its names and links. Never calls a model.
  entry: docagent check --no-install
  language: python
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
