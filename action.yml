name: docagent
description: Writes a library's tutorial and README sections, runs their examples, and keeps them true.
branding:
  icon: book-open
  color: blue

inputs:
  mode:
    description: "`pull-request` opens or updates one pull request, `commit` pushes to the branch, `check` only reports."
    default: pull-request
  path:
    description: The library's folder, from the workspace.
    default: .
  tutorial:
    description: Whether to write the tutorial.
    default: "true"
  output:
    description: The tutorial's file, from `path`. By default `tutorial.md`.
  files:
    description: Other pages to update, one a line, from `path`. By default all that docagent keeps for the library.
  fix:
    description: Also offer repairs to people's pages in the pull request, as `docagent fix` makes them.
    default: "false"
  api-key:
    description: The key for `base-url`, or for OpenAI. Pass a secret.
  base-url:
    description: An OpenAI-compatible server. By default OpenAI.
  model:
    description: The model's name.
  offline:
    description: Use no model, and need no key.
    default: "false"
  language:
    description: The language of the prose.
  instructions:
    description: Audience, tone or focus, in your own words.
  budget:
    description: Tokens of repository text that a run may read.
  max-tokens:
    description: Billed tokens for the whole run.
  python:
    description: The interpreter that runs Python examples, as a version or as an environment that an earlier step made.
  github-token:
    description: Pushes the commit and opens the pull request.
    default: ${{ github.token }}

outputs:
  mode:
    description: The mode that ran, which is `check` wherever docagent cannot write.
    value: ${{ steps.run.outputs.mode }}
  changed:
    description: "`true` if this run pushed a commit."
    value: ${{ steps.run.outputs.changed }}
  stale:
    description: "`true` if a page is out of date and this run did not update it."
    value: ${{ steps.run.outputs.stale }}
  files:
    description: The files in the commit, as a JSON array of paths from the repository's root.
    value: ${{ steps.run.outputs.files }}
  commit:
    description: The id of the commit that this run pushed.
    value: ${{ steps.run.outputs.commit }}
  pull-request-url:
    description: The address of docagent's open pull request.
    value: ${{ steps.run.outputs.pull-request-url }}

runs:
  using: composite
  # Python's -I keeps the workspace off the import path, so no file of the repository is run outside the sandbox.
  steps:
    - id: install
      name: Install docagent
      shell: bash
      working-directory: ${{ github.action_path }}
      env:
        # The installers have no use for secrets that the job exports.
        DOCAGENT_API_KEY: ""
        OPENAI_API_KEY: ""
        GITHUB_TOKEN: ""
        GH_TOKEN: ""
      run: |
        tools=$RUNNER_TEMP/docagent/tools
        python3 -I -m venv "$tools"
        "$tools/bin/pip" install --quiet --disable-pip-version-check uv==0.14.0
        "$tools/bin/uv" venv --quiet --python ">=3.11,<3.16" "$RUNNER_TEMP/docagent/environment"
        "$tools/bin/uv" pip install --quiet --python "$RUNNER_TEMP/docagent/environment" --constraints constraints.txt .
    - id: run
      name: Run docagent
      shell: bash
      env:
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_TUTORIAL: ${{ inputs.tutorial }}
        INPUT_OUTPUT: ${{ inputs.output }}
        INPUT_FILES: ${{ inputs.files }}
        INPUT_FIX: ${{ inputs.fix }}
        INPUT_BASE_URL: ${{ inputs.base-url }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_OFFLINE: ${{ inputs.offline }}
        INPUT_LANGUAGE: ${{ inputs.language }}
        INPUT_INSTRUCTIONS: ${{ inputs.instructions }}
        INPUT_BUDGET: ${{ inputs.budget }}
        INPUT_MAX_TOKENS: ${{ inputs.max-tokens }}
        INPUT_PYTHON: ${{ inputs.python }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
        DOCAGENT_API_KEY: ${{ inputs.api-key || env.DOCAGENT_API_KEY }}
        OPENAI_API_KEY: ${{ inputs.api-key || env.OPENAI_API_KEY }}
      run: exec "$RUNNER_TEMP/docagent/environment/bin/python" -I -m docagent.action
