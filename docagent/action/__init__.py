"""The GitHub Action: `action.yml` installs docagent and runs `python -m docagent.action`."""
