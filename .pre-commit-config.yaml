# The hooks of .pre-commit-hooks.yaml, run from this checkout.
repos:
  - repo: local
    hooks:
      - id: docagent-readme
        name: docagent refresh
        entry: uv run docagent refresh --hook docs/commands.md
        language: system
        pass_filenames: false
        always_run: true
