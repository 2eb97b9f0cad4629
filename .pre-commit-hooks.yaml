- id: antibody-doctor
  name: antibody doctor
  description: Check patterns and verdicts, and keep conversations out of git.
  entry: antibody doctor
  language: python
  pass_filenames: false
  files: (^|/)\.antibody/
  stages: [pre-commit, pre-merge-commit, manual]
